"""The report files of a run."""

from pathlib import Path

from callfuzz.runner.campaign.record import Record


def write_reports(record: Record, folder: Path) -> None:
    """Writes them beside the findings."""
