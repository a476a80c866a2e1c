"""Keeps a made-up machine alive in a directory, for accelstat to read through --rootfs."""
