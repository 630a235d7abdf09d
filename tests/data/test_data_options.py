import dataclasses
import inspect

import typer
from typer.testing import CliRunner

from metafs import load
from metafs.cli.data_options import DataOptions, with_data_options


def run(*arguments):
    app, read = typer.Typer(), []

    @app.command()
    @with_data_options
    def command(file: str, data_options: DataOptions) -> None:
        read.append(data_options.load(file))

    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return read[0]


def test_columns_count_from_one(frame, write):
    path = write(frame.to_csv(index=False, header=False))
    data = run(path, "--target", 2, "--drop", 3, "--drop", 4, "--no-header")
    assert data.y.tolist() == frame.diagnosis.tolist()
    assert data.X[:, 0].tolist() == frame.MYC.tolist()


def test_a_name_comes_before_a_number(frame, write):
    path = write(frame.rename(columns={"diagnosis": "3"}).to_csv(index=False))
    assert run(path, "--target", 3).y.tolist() == frame.diagnosis.tolist()


def test_every_reading_option_is_offered():
    internal = {"source", "features", "default_target", "n_training_features"}
    offered = {field.name for field in dataclasses.fields(DataOptions)}
    assert offered == set(inspect.signature(load).parameters) - internal
