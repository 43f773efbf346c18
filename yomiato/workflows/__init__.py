"""Operations that combine several packages: creating, checking and importing studies, power analysis, erasure."""
