# Builds the parts of libevent that its HTTP server needs. libevent's own CMakeLists.txt runs about
# 200 compiler checks, which take longer than the build. Every system that accelstat supports
# answers them alike, so this fills in libevent's templates with the answers.
include(CheckSymbolExists)

function(accelstat_add_libevent source)
  # The only backend is poll(), which is enough for the server's 256 connections on every system.
  set(features
    ARPA_INET_H ERRNO_H FCNTL_H INTTYPES_H NETDB_H NETINET_IN_H NETINET_TCP_H POLL_H STDARG_H
    STDDEF_H STDINT_H STDLIB_H STRING_H SYS_IOCTL_H SYS_PARAM_H SYS_RESOURCE_H SYS_SOCKET_H
    SYS_STAT_H SYS_TIME_H SYS_TYPES_H SYS_UIO_H SYS_UN_H UNISTD_H
    CLOCK_GETTIME FCNTL GETADDRINFO GETEGID GETEUID GETNAMEINFO GETTIMEOFDAY INET_NTOP INET_PTON
    NANOSLEEP PIPE POLL SETFD SIGACTION STRSEP STRTOK_R STRTOLL TIMERADD TIMERCLEAR TIMERCMP
    TIMERISSET __func__
    SA_FAMILY_T STRUCT_ADDRINFO STRUCT_IN6_ADDR STRUCT_SOCKADDR_IN6 STRUCT_SOCKADDR_STORAGE
    STRUCT_SOCKADDR_STORAGE_SS_FAMILY STRUCT_SOCKADDR_UN UINT8_T UINT16_T UINT32_T UINT64_T UINTPTR_T)
  set(files buffer bufferevent bufferevent_filter bufferevent_pair bufferevent_ratelim
            bufferevent_sock event evmap evutil evutil_rand evutil_time http listener log poll signal
            strlcpy)
  if(APPLE)
    list(APPEND features STRLCPY)
  else()
    list(APPEND features ACCEPT4 PIPE2)
  endif()
  if(ACCELSTAT_TLS)
    list(APPEND features OPENSSL)
    list(APPEND files bufferevent_openssl)
  endif()
  check_symbol_exists(arc4random_buf stdlib.h EVENT__HAVE_ARC4RANDOM) # glibc has it from 2.36.
  foreach(feature IN LISTS features)
    set(EVENT__HAVE_${feature} 1)
  endforeach()
  foreach(part DEBUG_MODE MM_REPLACEMENT THREAD_SUPPORT)
    set(EVENT__DISABLE_${part} 1)
  endforeach()
  foreach(type SHORT INT LONG LONG_LONG SIZE_T)
    set(EVENT__SIZEOF_${type} __SIZEOF_${type}__)
  endforeach()
  set(EVENT__SIZEOF_OFF_T __SIZEOF_LONG__)
  set(EVENT__SIZEOF_VOID_P __SIZEOF_POINTER__)
  foreach(word inline size_t socklen_t ssize_t)
    set(EVENT__${word} ${word})
  endforeach()
  set(EVENT_VERSION 2.1.13-stable)
  set(EVENT_NUMERIC_VERSION 0x02010d00)

  set(generated "${PROJECT_BINARY_DIR}/_deps/libevent-build")
  configure_file("${source}/event-config.h.cmake" "${generated}/event2/event-config.h")
  configure_file("${source}/evconfig-private.h.cmake" "${generated}/evconfig-private.h")
  list(TRANSFORM files REPLACE ".+" "${source}/\\0.c")
  accelstat_add_sources(libevent libevent::http "${source}/include;${generated}" ${files})
  target_include_directories(libevent PRIVATE "${source}/compat")
  target_compile_definitions(libevent PRIVATE _GNU_SOURCE)
  target_compile_options(libevent PRIVATE -fno-strict-aliasing ${ACCELSTAT_COLD_CODE})
  if(ACCELSTAT_TLS)
    target_link_libraries(libevent PUBLIC OpenSSL::SSL)
  endif()
endfunction()
