import json

import click

from gitmission.cli.common import json_option
from gitmission.ops.schema import MODELS, schema


@click.command("schema")
@click.argument("kind", type=click.Choice(list(MODELS)), default="plan")
@json_option
def command(kind: str, as_json: bool) -> None:
    """Print the JSON Schema of plans, settings or handoffs, for an editor to complete from."""
    click.echo(json.dumps(schema(kind), indent=2))
