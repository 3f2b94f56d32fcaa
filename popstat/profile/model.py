"""The profile: what carries over between runs and between related problems."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from math import fsum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd
from deap import gp

from evolve import InputError, Language, Population
from evolve.errors import check_choice, check_count, check_number, printable
from evolve.prior import Prior
from evolve.prior.conditional import WORTHWHILE
from evolve.programs.limits import MAX_SIZE
from evolve.programs.relatives import CONTEXT, N_ANCESTORS
from popstat.profile import storing, words
from popstat.profile.measuring import measure
from popstat.profile.operators import PriorOperators
from popstat.profile.provenance import Provenance
from popstat.sources.deap_sets import language_of
from popstat.sources.problems import find_problem
from popstat.store import PathLike, write_file
from popstat.words import counted

if TYPE_CHECKING:  # these are slow to import, so each waits until it is used
    from matplotlib.axes import Axes
    from pgmpy.models import DiscreteBayesianNetwork

FORMAT = 2  # format 1 is a profile without a prior, which a study with no errors still makes
FINGERPRINT = "stamp"  # the field by which `learn` knows a file as its own
GENERATIONS = 8  # sampled from each run

Item = TypeVar("Item")


@dataclass(frozen=True, repr=False)
class Profile:
    """A model of what good programs look like, which can guide a search on a related problem.

    `popstat.learn` makes one, and every study has one as `study.profile`. Print it to read what it holds. Use
    it in `compare` with an algorithm such as `gp+profile`, or in your own DEAP run through `initializer` and
    `mutation`.

    The model itself is the `prior`. It gives the chance of each symbol at a node, given some of the node's
    relatives, such as its parent or its left sibling. In a study's profile, the attributes in bits describe
    whole populations, so they include dependencies that programs merely inherited from a common ancestor. In a
    profile from `learn`, they repeat what `grounds` and `prior` say.

    Attributes:
        bits: For each relative, how much it tells by itself about a node's symbol, in bits per node.
        context: The relatives that a node's symbol depends on in the `network`. The network may also
            depend on two things that are not relatives: `headroom`, the levels that are left under the height
            limit, and `unused`, the variables that are still to be used. `prior.symbols.context` lists all of
            them. If there is no prior, `context` has the relatives that add at least 0.01 bits.
        ancestors: How many levels of ancestors each tell something more about a node's symbol.
        sizes: The share of programs of each size.
        mean_size: The mean number of nodes in a program.
        added_bits: For each relative, what it tells beyond the more informative relatives.
        ancestor_bits: For each ancestor, what it tells beyond the nearer ancestors.
        control_bits: The same as `bits`, for each of a study's controls. These show what appears without a real
            dependency.
        runs: How many runs it comes from.
        prior: The chances of symbols, the sizes and the building blocks of good programs. It is None if there
            were no good programs to learn from, or if the file has the old format 1.
        grounds: The evidence for the prior, and what it cost.
    """

    bits: dict[str, float]
    context: tuple[str, ...]
    ancestors: int
    sizes: dict[int, float]
    mean_size: float
    added_bits: dict[str, float] = field(default_factory=dict)
    ancestor_bits: dict[str, float] = field(default_factory=dict)
    control_bits: dict[str, dict[str, float]] = field(default_factory=dict)
    runs: int = 1
    prior: Prior | None = None
    grounds: Provenance | None = None

    @classmethod
    def of(cls, generations: Sequence[Population]) -> Self:
        """The profile of one run, averaged over the given generations. It has no prior."""
        return cls.mean(
            [cls(context=(), ancestors=0, **measure(programs)) for programs in generations], runs=1
        )

    @staticmethod
    def sampled(generations: Sequence[Item]) -> list[Item]:
        """A few evenly spaced generations of a run. The first is left out, because selection has not yet acted
        on it.
        """
        step = -(-max(len(generations) - 1, 1) // GENERATIONS)
        return list(generations[:0:-step] or generations)

    @classmethod
    def mean(cls, profiles: Sequence["Profile"], **others: Any) -> Self:
        def averaged(name: str) -> dict[Any, float]:
            parts = [getattr(profile, name) for profile in profiles]
            keys = dict.fromkeys(key for part in parts for key in part)
            return {key: round(fsum(part.get(key, 0) for part in parts) / len(parts), 6) for key in keys}

        added, ancestors = averaged("added_bits"), averaged("ancestor_bits")
        worthwhile = [name for name in CONTEXT if added.get(name, 0) >= WORTHWHILE]
        return cls(
            bits=averaged("bits"),
            context=tuple(sorted(worthwhile, key=lambda name: -added[name])),
            ancestors=[*(bits >= WORTHWHILE for bits in ancestors.values()), False].index(False),
            sizes=dict(sorted(averaged("sizes").items())),
            mean_size=fsum(profile.mean_size for profile in profiles) / len(profiles),
            added_bits=added,
            ancestor_bits=ancestors,
            **others,
        )

    @property
    def network(self) -> "DiscreteBayesianNetwork":
        """The prior's model of a node's symbol, as a pgmpy Bayesian network.

        The variable `node` is the symbol, and its parents in the network are what it depends on: the relatives in
        `context`, and perhaps `headroom` and `unused`.
        The states of `node` are roles (see `mapping`), and a relative may also be `absent`.

        The network describes one node, so pgmpy's `simulate` draws single nodes. To draw whole programs, use
        `initializer`. Store the network with `save("network.bif")`. Avoid pgmpy's XMLBIF writer, which turns
        names such as `+` into `_` and cannot read them back.
        """
        from popstat.profile.network import bayesian_network

        return bayesian_network(self._needed_prior())

    def with_roles(self, roles: Mapping[str, str]) -> Self:
        """A copy of the profile that is told what some symbols of a new problem correspond to.

        A profile knows symbols by their roles, so that it can be used where they have other names. It usually
        infers the roles. `mapping` shows what it inferred, and this method overrides that.

        Args:
            roles: The role for each symbol's name. For example, `{"times": "*", "s0": "a"}` treats `times` as
                the profile's `*`, and `s0` as one of its class of variables `a`.
        """
        return replace(self, prior=self._needed_prior().with_roles(roles))

    def mapping(self, target: Any) -> dict[str, list[str]]:
        """How the profile would read another problem's symbols: for each role, the symbols that play it.

        A role is a function, a number or a class of variables that the profile knows. Symbols that match none
        are listed under `unseen`, and get an even chance.

        Args:
            target: A problem or its name, a `Language`, or a DEAP primitive set.
        """
        names = {}  # an ephemeral constant has a name only in DEAP
        if isinstance(target, gp.PrimitiveSetTyped):
            target, nodes = language_of(target)
            pairs = zip(target.symbols, nodes, strict=True)
            names = {symbol.name: node.__name__ for symbol, node in pairs if isinstance(node, type)}
        language = target if isinstance(target, Language) else find_problem(target).language
        by_role = words.mapping(self._needed_prior(), language)
        return {role: [names.get(name, name) for name in own] for role, own in by_role.items()}

    def chances(self, of: str = "symbols") -> pd.DataFrame:
        """A table of the prior's chances.

        The row `anywhere` is for any node. Each other row is for the nodes in one common situation, such as
        those whose parent is `+`.

        Args:
            of: `symbols` for the chance of each symbol, where the functions sum to 1 and so do the terminals.
                `branching` for the chance that a node is a function or a terminal.
        """
        check_choice("part", of, ("symbols", "branching"))
        return words.chance_table(self._needed_prior(), of)

    def plot(self, of: str = "symbols", ax: "Axes | None" = None) -> "Axes":
        """Draw `chances(of)` on `ax`, or on new Axes."""
        from popstat.plots.priors import plot_chances

        return plot_chances(self.chances(of), ax)

    def bits_table(self) -> pd.DataFrame:
        """A row for each relative: its `bits`, its `added_bits`, and its bits in each control."""
        table = pd.DataFrame({"bits": self.bits, "added_bits": self.added_bits, **self.control_bits})
        return table.loc[self._measured].reset_index(names="relative")

    def initializer(
        self,
        pset: gp.PrimitiveSetTyped | Sequence[gp.PrimitiveSetTyped],
        max_height: int = 17,
        max_size: int = MAX_SIZE,
        *,
        frequencies: bool = False,
    ) -> Callable[[], list[Any]]:
        """A DEAP initialiser that draws trees from the profile, in place of `gp.genHalfAndHalf`.

        Register it with `toolbox.register("expr", profile.initializer(pset))`.

        It makes whole trees, so it cannot be the `expr` of `gp.mutUniform`. If the set's variables have the
        names that the profile was learned with, each is drawn about as often as the good programs used it.
        With other names, or many more variables, those of a class are equally likely.

        Args:
            pset: Any primitive set, typed or not, that shares a function with the profile. For individuals of
                several trees, a list with the set of each.
            max_height: The limit on a tree's height, where a lone terminal has height 0.
            max_size: The limit on the number of nodes in a tree.
            frequencies: Use only the sizes and how often each symbol occurs. This is a control, which shows
                what the dependencies add.
        """
        return PriorOperators(self._needed_prior(), pset, max_height, max_size, frequencies).initialize

    def mutation(
        self,
        pset: gp.PrimitiveSetTyped | Sequence[gp.PrimitiveSetTyped],
        max_height: int = 17,
        max_size: int = MAX_SIZE,
        *,
        frequencies: bool = False,
    ) -> Callable[[list[Any]], tuple[list[Any]]]:
        """A DEAP mutation that draws its changes from the profile, in place of `gp.mutUniform`.

        Register it with `toolbox.register("mutate", profile.mutation(pset))`.

        Args:
            pset: Any primitive set, typed or not, that shares a function with the profile. For individuals of
                several trees, a list with the set of each.
            max_height: The limit on a child's height, where a lone terminal has height 0.
            max_size: The limit on the number of nodes in a child.
            frequencies: Use only the sizes and how often each symbol occurs. This is a control, which shows
                what the dependencies add.
        """
        return PriorOperators(self._needed_prior(), pset, max_height, max_size, frequencies).mutate

    @property
    def _measured(self) -> list[str]:
        """The relatives that it has bits for. Releases before 0.3 had no cousin."""
        return [name for name in CONTEXT if name != "cousin" or name in self.bits]

    def _needed_prior(self) -> Prior:
        if self.prior is None:
            raise InputError(
                "this profile holds no prior (its model of good programs), because it was made from programs "
                "without fitness or by an early release (format 1); make a new one with `popstat learn`"
            )
        return self.prior

    def to_json(self) -> str:
        fields = {name: value for name, value in vars(self).items() if name not in ("prior", "grounds")}
        if self.prior is None or self.grounds is None:
            return storing.readable_json({"format": 1, **fields})
        learned = {"grounds": asdict(self.grounds), "prior": storing.prior_fields(self.prior)}
        return storing.readable_json({"format": FORMAT, **fields, **learned})

    def save(self, path: PathLike) -> None:
        """Write the profile to the file `path`, as JSON."""
        write_file(path, self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a profile from the JSON file `path`. Files of earlier releases can be read too."""
        try:
            fields = json.loads(Path(path).expanduser().read_bytes())
            version = fields.pop("format")
            fields.pop(FINGERPRINT, None)
            check_count("format", version, 1)
            if version == FORMAT:
                fields |= {
                    "prior": storing.read_prior(fields["prior"]),
                    "grounds": Provenance(**fields["grounds"]),
                }
            if version <= FORMAT:
                return cls.from_fields(fields)
        except OSError as error:
            raise InputError(f"cannot read the profile {path}: {error.strerror}") from None
        except KeyError as error:
            raise InputError(f"the profile {path} is damaged: it has no {error}") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"the profile {path} is damaged: {error}") from None
        raise InputError(f"the profile {path} has format {version}, from a newer popstat; upgrade to read it")

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """Make a profile from the fields of its JSON file, and check them."""
        check_number("mean_size", fields["mean_size"], 0)
        sizes = storing.read_sizes(fields["sizes"])
        profile = cls(**{**fields, "context": tuple(fields["context"]), "sizes": sizes})
        for name in (*profile.context, *profile.bits):
            check_choice("relative", name, CONTEXT)
        if len(set(profile.context)) < len(profile.context):
            raise InputError("its context names a relative twice")
        for bits in (profile.bits, *profile.control_bits.values()):
            for name in profile._measured:
                check_number(f"the bits of {name}", bits[name], 0)
        for name, value in (*profile.added_bits.items(), *profile.ancestor_bits.items()):
            check_number(f"the added bits of {name}", value, 0)
        if profile.mean_size and not any(sizes.values()):
            raise InputError("it has no sizes")
        check_count("runs", profile.runs, 1)
        check_count("ancestors", profile.ancestors, 0, N_ANCESTORS)
        return profile

    def summary(self) -> str:
        """The profile in words."""
        return str(self)

    def __repr__(self) -> str:
        if self.prior and self.grounds:
            return words.brief(self.prior, self.grounds)
        return f"<Profile of {counted(self.runs, 'run')}, with no prior>"

    def _repr_html_(self) -> str:
        from popstat.plots.notebook import LEAD, TEXT, drawing
        from popstat.plots.priors import fitting_size
        from popstat.plots.trends import plot_profile

        if not self.prior:
            figure = drawing(partial(plot_profile, self.bits_table()), "what each relative tells", (4.2, 2.8))
            return LEAD.format(words.told_alone(self.bits)) + figure
        parts = [TEXT.format(line) for line in str(self).splitlines()]
        for of in "symbols", "branching":
            size = fitting_size(self.chances(of))
            parts.append(drawing(partial(self.plot, of), f"the prior's chances of {of}", size))
            parts.append(TEXT.format(words.caption(self.prior, of)))
        return "".join(parts)

    def __str__(self) -> str:
        if self.prior and self.grounds:
            return printable("\n".join(words.description(self.prior, self.grounds)))
        lines = [
            "What each relative tells about a node's symbol, in bits: alone, and added to better relatives.",
            *["The other columns give the first number for each control."] * bool(self.control_bits),
            f"{'relative':<12} alone  added" + "".join(f"{name:>9}" for name in self.control_bits),
        ]
        for name in self._measured:
            controls = "".join(f"{bits[name]:9.3f}" for bits in self.control_bits.values())
            lines.append(f"{name:<12}{self.bits[name]:6.3f}{self.added_bits.get(name, 0):7.3f}{controls}")
        lines.append(
            f"Relatives that add information: {', '.join(self.context) or 'none'}. "
            f"Ancestors matter {counted(self.ancestors, 'level')} up."
        )
        return printable("\n".join([*lines, f"Mean size: {self.mean_size:.1f} nodes."]))
