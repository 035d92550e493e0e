"""Cutting out the selection, and blurring all else."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.editing.framing import Framing
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR, FADE, FEATHER, SMOOTH
from segmenter.errors import SegmenterError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.workspace.display.rendering import Drawing, Original, Rendering, Subject
from segmenter.workspace.document import Snapshot
from segmenter.workspace.exports import PICTURE_SUFFIXES, Export
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.project.opening import picture_at
from segmenter.workspace.state.state import Part, Record, State
from segmenter.workspace.views import View

if TYPE_CHECKING:
    from segmenter.core.matting.matte import Matte
    from segmenter.editing.background import Cutout
    from segmenter.editing.selection import Selection

# Each picture's latest matte, so that another background or an export needn't find it again.
_mattes: "WeakKeyDictionary[Picture, tuple[Edge, Matte]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Blur:
    """The arguments of `blur_background` of these names, checked."""

    amount: float = DEFAULT_BLUR
    lens: bool = False
    fade: float = 0

    def __post_init__(self) -> None:
        BLUR.check(self.amount)
        FADE.check(self.fade)


@dataclass(frozen=True)
class Finish(Part):
    """All the pictures of a folder get the same finish, so that they make a set."""

    key = "finish"
    shared = True
    precious = False

    feather: float | None = None  # None is the picture's own edge, and 0 the selection's
    smooth: float = 0
    framing: Framing = field(default_factory=Framing)
    blur: Blur = field(default_factory=Blur)

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        feather = None if record["feather"] is None else FEATHER.check(record["feather"])
        return cls(
            feather,
            SMOOTH.check(record.get("smooth", 0)),
            Framing(**record["framing"]),
            Blur(**record["blur"]),
        )


@dataclass(frozen=True)
class Edge:
    """All that a matte depends on."""

    selection: "Selection"
    wide: "Selection | None"
    exact: "Selection | None"
    heal: "Selection | None"
    feather: float | None
    smooth: float

    @classmethod
    def of(cls, state: State) -> Self:
        """Something must be selected."""
        marks, finish = state[Marks], state[Finish]
        assert marks.selection
        return cls(
            marks.selection, marks.wide, marks.exact, marks.heal, finish.feather, finish.smooth
        )

    def cutout(self, picture: Picture, step: int, pool: ThreadPool) -> "Cutout":
        """`picture` may be a copy that is `step` times smaller."""
        from segmenter.editing.background import Cutout

        shape = picture.height, picture.width
        selection, wide, exact, heal = (
            area.resized(shape) if area and step > 1 else area
            for area in (self.selection, self.wide, self.exact, self.heal)
        )
        assert selection is not None
        if (latest := _mattes.get(picture)) and latest[0] == self:
            return Cutout(picture, selection, latest[1])
        made = Cutout.of(
            picture,
            selection,
            self.feather and self.feather / step,
            self.smooth / step,
            wide,
            exact,
            heal,
            pool,
        )
        _mattes[picture] = self, made.matte
        return made


@dataclass(frozen=True)
class Effect(Rendering):
    """The picture with its background removed or blurred."""

    follows_settings = False

    edge: Edge
    look: Framing | Blur
    close_up: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, view: str, state: State) -> Self | None:
        marks, finish = state[Marks], state[Finish]
        if not marks.selection:
            return None
        look = finish.framing if view == "cutout" else finish.blur
        return cls(Edge.of(state), look, marks.close_up)

    def wants_preview(self, *, segmented: bool) -> bool:
        return not self.close_up

    def draw(self, subject: Subject) -> Drawing:
        """The panes share one viewport, so the cut-out stays in its place."""
        look, badge = self.look, ""
        if isinstance(look, Framing):
            look, badge = Framing(look.color), _framing_text(look)
        return Drawing(
            self._apply(look, subject.picture, subject.step, subject.progress), badge=badge
        )

    def finished(self, picture: Picture, progress: Progress) -> Bytes:
        return self._apply(self.look, picture, 1, progress)

    def _apply(
        self, look: Framing | Blur, picture: Picture, step: int, progress: Progress
    ) -> Bytes:
        finding, laying = ThreadPool(progress=progress).stages(3, 1)
        cutout = self.edge.cutout(picture, step, finding)
        if isinstance(look, Framing):
            return cutout.alone(look, laying)
        return cutout.on_blur(look.amount, look.fade, laying, lens=look.lens)


def _framing_text(framing: Framing) -> str:
    size = "×".join(map(str, np.atleast_1d(framing.size))) + " px" if framing.size else ""
    words = [size, "cropped" * framing.crop, "padded" * bool(framing.padding)]
    return "" if framing.keeps_grid else f"Export: {', '.join(filter(None, words))}"


class MaskExport(Export):
    holds = (Marks,)

    def obstacle(self, state: State) -> str | None:
        if state[Marks].selection:
            return None
        return "Select an object first: click it, or draw strokes on it."

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        selection = snapshot.state[Marks].selection
        assert selection
        return selection.mask() * np.uint8(255)

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.writing.exports import save_picture

        pixels = self.pixels(snapshot, progress.part(0, 0.6))
        return save_picture(pixels, path, source=snapshot.picture, progress=progress.part(0.6, 1))


class EffectExport(MaskExport):
    """Its `ending` names the effect."""

    def pixels(self, snapshot: Snapshot, progress: Progress) -> Bytes:
        return self._effect(snapshot.state).finished(snapshot.picture, progress)

    def formats(self, snapshot: Snapshot) -> tuple[str, ...]:
        """JPEG comes first for a photograph that is opaque, and is left out otherwise."""
        is_cutout, color = self.ending == "cutout", snapshot.state[Finish].framing.color
        opaque = color is not None if is_cutout else snapshot.picture.alpha is None
        lossless = tuple(suffix for suffix in self.suffixes if suffix != ".jpg")
        return (".jpg", *lossless) if opaque else lossless

    def write(self, snapshot: Snapshot, path: Path, progress: Progress) -> int:
        from segmenter.batch.cutouts import check_format, off_the_grid
        from segmenter.writing.exports import save_picture

        picture, effect = snapshot.picture, self._effect(snapshot.state)
        making, saving = progress.stages(3, 2)
        framing = effect.look if isinstance(effect.look, Framing) else None
        check_format(path, transparent=bool(framing and framing.color is None))
        source = off_the_grid(picture) if framing and not framing.keeps_grid else picture
        return save_picture(effect.finished(picture, making), path, source=source, progress=saving)

    def write_all(
        self, snapshot: Snapshot, folder: Path, progress: Progress
    ) -> tuple[int, list[str]]:
        """Write a file for each picture of the open folder that has a selection.

        Returns how many were written, and what went wrong with the others.
        """
        from segmenter.batch.folders import output_stems
        from segmenter.writing.guard import guard_outputs

        states = snapshot.others
        if here := snapshot.picture.path:
            states[here] = snapshot.state
        pictures = list(snapshot.folder.paths)
        suffix = self.formats(snapshot)[0]
        ending = f"-{self.ending}{suffix}"
        stems = output_stems(pictures, None, [[(folder, ending)]] * len(pictures))
        targets = {
            path: folder / (stem + ending)
            for path, stem in zip(pictures, stems, strict=True)
            if path in states and states[path][Marks].selection
        }
        guard_outputs(targets.values(), pictures)
        errors = []
        for number, (path, target) in enumerate(targets.items()):
            opening, writing = progress.part(
                number / len(targets), (number + 1) / len(targets)
            ).stages(1, 3)
            try:
                self.write(picture_at(path, snapshot, opening), target, writing)
            except SegmenterError as error:
                errors.append(str(error))
        return len(targets) - len(errors), errors

    def command_line(self, snapshot: Snapshot, target: Path, progress: Progress) -> str:
        from segmenter.writing.recipe import flags_for, reading_choices, shell_line

        effect, source = self._effect(snapshot.state), snapshot.picture.path
        if effect.edge.wide or effect.edge.exact or effect.edge.heal:
            raise SegmenterError(
                "No command repeats a cut-out that was retouched by hand. Save the project."
            )
        masks = [
            path
            for path, (export, state) in snapshot.document.files.copy().items()
            if export is MASK and state[Marks].selection == effect.edge.selection
        ]
        if not masks:
            raise SegmenterError(
                "The command reads the selection from a file. "
                "First save it with Export As, as a selection mask."
            )
        options: dict[str, Any] = {
            "feather": effect.edge.feather,
            "smooth": effect.edge.smooth,
            **vars(effect.look),
        }
        if color := options.get("color"):
            options["color"] = "#" + bytes(color).hex()
        for name in options.keys() & {"smooth", "crop", "padding", "lens", "fade"}:
            options[name] = options[name] or None
        flags = flags_for({**reading_choices(snapshot.picture), **options})
        source = source.absolute() if source else Path("PICTURE")
        command = "cutout" if self.ending == "cutout" else "blur"
        return shell_line(
            ["segmenter", command, *map(str, (source, "-o", target, "--mask", masks[0])), *flags]
        )

    def _effect(self, state: State) -> Effect:
        effect = Effect.of(self.ending, state)
        assert effect
        return effect


CUTOUT = EffectExport(
    "Background removed",
    "cutout",
    PICTURE_SUFFIXES,
    "The selected object on a transparent ground or a colour.",
)
BLURRED = EffectExport(
    "Background blurred",
    "blurred",
    PICTURE_SUFFIXES,
    "The selected object, sharp against the rest.",
)
MASK = MaskExport(
    "Selection mask", "mask", PICTURE_SUFFIXES[:2], "White where selected, black elsewhere."
)
EXPORTS = (CUTOUT, BLURRED, MASK)


def _view(export: EffectExport) -> View:
    def rendering(snapshot: Snapshot) -> Rendering:
        return Effect.of(export.ending, snapshot.state) or Original("Select an object first")

    return View(export.ending, export.title, rendering, export, bare=True)


VIEWS = (_view(CUTOUT), _view(BLURRED))
