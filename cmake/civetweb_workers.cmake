# civetweb 1.16 starts all its workers at once, and hands connections to them in turn, so each comes
# to hold memory. This writes a copy of its source that starts one only when no other is free.

function(accelstat_replace_in_source old new)
  string(FIND "${source}" "${old}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "civetweb's source no longer has: ${old}")
  endif()
  string(REPLACE "${old}" "${new}" source "${source}")
  set(source "${source}" PARENT_SCOPE)
endfunction()

function(accelstat_start_workers_on_demand from to)
  file(READ "${from}" source)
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
  file(WRITE "${to}.new" "${source}")
  file(COPY_FILE "${to}.new" "${to}" ONLY_IF_DIFFERENT)
endfunction()
