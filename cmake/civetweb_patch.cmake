# Writes a copy of civetweb's source that costs less while it is idle.

function(accelstat_replace_in_source old new)
  string(FIND "${source}" "${old}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "civetweb's source no longer has: ${old}")
  endif()
  string(REPLACE "${old}" "${new}" source "${source}")
  set(source "${source}" PARENT_SCOPE)
endfunction()

function(accelstat_patch_civetweb from to)
  file(READ "${from}" source)

  # It starts all its workers at once, and hands connections to them in turn, so each comes to hold
  # memory. Here one is started only when no other is free.
  # spare_workers are those that wait, less the connections that wait. thread_mutex guards both.
  accelstat_replace_in_source("int sq_size;"
    "int sq_size; int spare_workers; unsigned started_workers;")
  accelstat_replace_in_source("/* If the queue is empty, wait." "ctx->spare_workers++; /*")
  accelstat_replace_in_source("ctx->sq_head++;" [[
    ctx->sq_head++;
    if (--ctx->spare_workers < 0 && ctx->started_workers < ctx->cfg_worker_threads) {
      const unsigned next = ctx->started_workers;
      ctx->worker_connections[next].phys_ctx = ctx;
      if (mg_start_thread_with_id(worker_thread, ctx->worker_connections + next,
                                  ctx->worker_threadids + next) == 0) {
        ctx->started_workers++;
      }
    }]])
  accelstat_replace_in_source("/* Worker threads take accepted socket"
    "static void *worker_thread(void *); /*")
  accelstat_replace_in_source("/* Start worker threads */" "if (0)")

  # Its listener wakes each second to look for a stop. Linux can wake it instead. The descriptor is
  # copied first, as the listener may close its own at once.
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    accelstat_replace_in_source(
      "if (mg_poll(pfd,\n\t\t            ctx->num_listening_sockets,"
      "if (poll(pfd, ctx->num_listening_sockets, 30000) /*")
    accelstat_replace_in_source("&(ctx->stop_flag))\n\t\t    > 0" "*/ > 0")
    accelstat_replace_in_source("/* Set stop flag, so all threads know they have to exit. */" [[
      const int listener = dup(ctx->listening_sockets[0].sock);
      STOP_FLAG_ASSIGN(&ctx->stop_flag, 1);
      shutdown(listener, SHUT_RD);
      close(listener);
      if (0)]])
  endif()
  file(WRITE "${to}.new" "${source}")
  file(COPY_FILE "${to}.new" "${to}" ONLY_IF_DIFFERENT)
endfunction()
