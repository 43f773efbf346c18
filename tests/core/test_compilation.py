from numba.core import caching

from yomiato.core.compilation import compile_function


def add_one(number):
    return number + 1


def test_compile_function_runs_with_no_writable_cache_directory(monkeypatch):
    def reject_directory(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", reject_directory)
    assert compile_function(add_one)(1) == 2
