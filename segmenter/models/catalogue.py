"""Which models there are, and whether the libraries that run them are installed."""

from importlib.util import find_spec
from typing import NamedTuple

from segmenter.errors import MissingExtraError

WEIGHTS, CONFIGURATION = "model.safetensors", "config.json"


class Model(NamedTuple):
    title: str
    repository: str  # on the Hugging Face Hub
    revision: str
    size: int  # bytes
    digests: tuple[tuple[str, str], ...]  # each file's name and SHA-256

    @property
    def folder_name(self) -> str:
        return self.repository.partition("/")[2]


DINO = Model(
    "DINOv2",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88_249_960,
    (
        (CONFIGURATION, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
        (WEIGHTS, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),
    ),
)
SAM = Model(
    "SAM 2.1",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    155_908_064,
    (
        (CONFIGURATION, "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce"),
        (WEIGHTS, "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"),
    ),
)
MODELS = DINO, SAM
CREDIT = "DINOv2 and SAM 2.1 are by Meta AI, under the Apache License 2.0."
HOW_TO_INSTALL = (
    "The pretrained models need the 'models' extra. In the Segmenter folder, run: "
    'python3 run.py --models (or, in an environment of your own: pip install ".[models]")'
)


def is_installed() -> bool:
    return all(map(find_spec, ("huggingface_hub", "torch", "transformers")))


def check_installed() -> None:
    if not is_installed():
        raise MissingExtraError(HOW_TO_INSTALL)
