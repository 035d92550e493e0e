"""The two networks, as `transformers` builds them: arrays in, arrays out."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.modeling_layers import GradientCheckpointingLayer as Block

from segmenter.arrays import Bytes, Floats
from segmenter.errors import ModelError
from segmenter.progress import Progress
from segmenter.segmentation.pretrained import LAYERS, Cue, Masks, Patches

Embedding = list[torch.Tensor]  # SAM's reading of a picture, from fine to coarse

_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, which both expect


@cache
def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@cache
def has_fast_bfloat16() -> bool:
    """Where the hardware lacks it, it is emulated, and several times slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    return device().type == "cpu" and any(map(abilities.get, ("amx_bf16", "avx512_bf16")))


class Dino:
    def __init__(self, folder: Path) -> None:
        self.model = _loaded(transformers.Dinov2Model, folder)

    @torch.inference_mode()
    def patches(self, rgb: Bytes, progress: Progress) -> Patches:
        """The picture's sides are whole numbers of patches."""
        grid = [side // self.model.config.patch_size for side in rgb.shape[:2]]
        with _reporting(self.model, progress), fastest_precision():
            states = self.model(_normalised(rgb), output_hidden_states=True).hidden_states
        # The first token is the summary of the picture, and the others are its patches.
        layers = [self.model.layernorm(states[layer][0, 1:].float()) for layer in LAYERS]
        keys, shares = self._last_attention(states[-2][0].float())
        features = torch.stack([keys, *layers], dim=1)
        return Patches(_array(features.unflatten(0, grid)), _array(shares.unflatten(0, grid)))

    def _last_attention(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The patches' keys and the summary's row, which the fast kernels never write out."""
        layer = self.model.encoder.layer[-1]
        tokens, attention = layer.norm1(tokens), layer.attention
        keys = attention.k_proj(tokens[1:])
        products = keys * attention.q_proj(tokens[0]) * attention.scaling
        return keys, products.unflatten(1, (-1, attention.head_dim)).sum(2).softmax(0)


class Sam:
    def __init__(self, folder: Path) -> None:
        self.model = _loaded(transformers.Sam2Model, folder)
        with torch.inference_mode():  # the model's own `forward` works these out at each click
            self._places = self.model.get_image_wide_positional_embeddings()

    @torch.inference_mode()
    def embedding(self, rgb: Bytes, progress: Progress) -> Embedding:
        """The picture is stretched to the square that the model takes."""
        with _reporting(self.model.vision_encoder, progress), fastest_precision():
            return list(self.model.get_image_embeddings(_normalised(rgb)))

    @torch.inference_mode()
    def masks(
        self, embedding: Embedding, cues: list[Cue], before: Floats | None, *, several: bool
    ) -> Masks:
        given, encoder = torch.tensor([[cues]], device=device()), self.model.prompt_encoder
        # In full precision: bfloat16 would move a point by several pixels.
        sparse, dense = encoder(
            input_points=given[..., :2] * encoder.input_image_size - 0.5,
            input_labels=given[..., 2].long(),
            input_boxes=None,
            input_masks=None if before is None else torch.tensor(before[None, None]).to(device()),
        )
        # Autocast alone would leave the decoder's sums in float32, and copy them at each layer.
        kind = torch.bfloat16 if has_fast_bfloat16() else torch.float32
        with fastest_precision():
            logits, scores, *_ = self.model.mask_decoder(
                image_embeddings=embedding[-1].to(kind),
                image_positional_embeddings=self._places.to(kind),
                sparse_prompt_embeddings=sparse,
                dense_prompt_embeddings=dense.to(kind),
                multimask_output=several,
                high_resolution_features=embedding[:-1],
            )
        return Masks(_array(logits[0, 0]), _array(scores[0, 0]))


def _loaded(kind: Any, folder: Path) -> Any:
    try:
        with _quietly():
            model, report = kind.from_pretrained(
                folder,
                use_safetensors=True,
                local_files_only=True,
                dtype=torch.float32,
                output_loading_info=True,
            )
    except Exception as error:  # a user's folder may hold anything
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(f"Can't load the model in {folder}: {cause}.") from error
    if report["missing_keys"]:  # they would be random numbers
        raise ModelError(f"Can't load the model in {folder}: its weights are another model's.")
    return model.to(device())


@contextmanager
def _quietly() -> Iterator[None]:
    """No bar for loading, and no warning that SAM's file also has the parts for video."""
    logging: Any = transformers.logging
    with ExitStack() as restore:
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        restore.callback(logging.set_tqdm_hook, logging.set_tqdm_hook(_hidden_bar))
        yield


def _hidden_bar(make: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make(*arguments, **options | {"disable": True})


@contextmanager
def _reporting(network: torch.nn.Module, progress: Progress) -> Iterator[None]:
    """Report before each block of the network, which is also where it can be cancelled."""
    blocks = [module for module in network.modules() if isinstance(module, Block)]

    def report(block: Any, _: object) -> None:
        progress.report(blocks.index(block) / len(blocks))

    with ExitStack() as hooks:
        for block in blocks:
            hooks.enter_context(block.register_forward_pre_hook(report))
        yield


def fastest_precision() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=has_fast_bfloat16())


def _normalised(rgb: Bytes) -> torch.Tensor:
    levels = (torch.tensor(rgb) / 255 - torch.tensor(_MEAN)) / torch.tensor(_SPREAD)
    return levels.permute(2, 0, 1)[None].contiguous().to(device())


def _array(tensor: torch.Tensor) -> Floats:
    return np.asarray(tensor.float().cpu().numpy(), np.float32)
