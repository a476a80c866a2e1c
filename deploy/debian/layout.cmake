# Adjusts the paths and modes of CPack's staged files to Debian's policy.
set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")

# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${usr}/share/man/man1/accelstat.1" COMMAND_ERROR_IS_FATAL ANY)
# CPack creates folders with the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX "${usr}" COMMAND_ERROR_IS_FATAL ANY)
