"""The launcher, from which assistants run sessions."""
