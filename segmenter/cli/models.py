"""The `models` command."""

import click

from segmenter.cli.terminal import tell


@click.command("models", short_help="Download the optional pretrained models.")
def command() -> None:
    """Download DINOv2 and SAM 2.1 (244 MB) unless they are here, check them, and say where.

    --models downloads them too. To use copies of your own, set SEGMENTER_MODELS to a folder that
    holds dinov2-small and sam2.1-hiera-tiny.
    """
    from segmenter.models.catalogue import MODELS
    from segmenter.models.store import download_models, folder_of

    download_models()
    for model in MODELS:
        tell(f"{model.title}: {folder_of(model)}")
