"""The JSON Schemas, for an editor or a pipeline."""

import json

import click


@click.command()
@click.argument("kind", metavar="suite|cases", type=click.Choice(["suite", "cases"]))
def schema(kind: str) -> None:
    """Print the JSON Schema of suite.toml, or of a JSON file of cases."""
    from digline.host.schemas import cases_schema, suite_schema

    click.echo(json.dumps(suite_schema() if kind == "suite" else cases_schema(), indent=2))
