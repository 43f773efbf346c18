"""Benchmark the import of other programs' results and the BIDS export. No other tool does either in full."""

import tempfile
from pathlib import Path

import yomiato
from benchmarks.timing import Figure, format_duration, get_data_directory, measure_peak_mb, measure_seconds
from yomiato.analysis.export import export_study
from yomiato.analysis.foreign.analysis import analyze_files
from yomiato.simulation.sessions import simulate_participants
from yomiato.workflows.create_study import create_study


def run():
    """Yield the cost of reading and analyzing result files, and of exporting a study."""
    data = get_data_directory() / "self-paced"
    for name in ["linger-hindi", "pcibex-english.txt", "bccwj-spr2.tsv.gz"]:
        time_s = measure_seconds(lambda name=name: yomiato.read_results(data / name), 2)
        yield Figure(f"read_results, {name}", format_duration(time_s))
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        time_s = measure_seconds(lambda: analyze_files(data / "bccwj-spr2.tsv.gz", directory / "results"), 1)
        yield Figure("BCCWJ-SPR2, 304 readers, from file to report", format_duration(time_s))
        create_study(directory / "study", "factorial")
        study, count = yomiato.load_study(directory / "study"), 0
        for added_count in [4, 20]:
            count += len(simulate_participants(study, added_count, suffix=".edf"))
            arguments = f"yomiato.load_study({str(study.directory)!r}), {str(directory / f'bids{count}')!r}"
            peak = measure_peak_mb(
                f"import yomiato\nfrom yomiato.analysis.export import export_study\nexport_study({arguments})"
            )
            yield Figure(f"export, {count} readers: peak memory", f"{peak:.0f} MB")
        time_s = measure_seconds(lambda: export_study(study, directory / "bids"), 1)
        yield Figure(f"export, {count} readers of 38 screens at 1000 Hz", format_duration(time_s))
