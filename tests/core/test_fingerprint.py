from yomiato.core import fingerprint


def test_code_fingerprint_changes_with_source_templates_and_libraries(tmp_path, monkeypatch):
    package = tmp_path / "package"
    (package / "core").mkdir(parents=True)
    monkeypatch.setattr(fingerprint, "__file__", str(package / "core" / "fingerprint.py"))
    monkeypatch.syspath_prepend(tmp_path)
    compute = fingerprint.compute_code_fingerprint.__wrapped__
    digests = [compute()]
    for path in [package / "a.py", package / "a.py", package / "page.jinja", tmp_path / "numpy-9.dist-info"]:
        path.write_text(digests[-1])
        digests.append(compute())
    assert len(set(digests)) == 5
    assert compute() == digests[-1]
