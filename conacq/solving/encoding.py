"""The CP-SAT encoder of ground terms."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from conacq.errors import InputError
from conacq.formulas.algebra import negated
from conacq.formulas.definitions import bounded_call, expanded, is_global, rewrite_divisions
from conacq.formulas.evaluation import interval
from conacq.formulas.globals import GLOBALS
from conacq.formulas.term import COMPARE, CONSTANTS, DIVISIONS, NEGATED, Ints, Term, is_condition, node
from conacq.problems.variables import Cell

_MOST_FLAGS = 64  # A cell with up to so many names gets a Boolean for each, and a number only on need.


class _Model(cp_model.CpModel):
    def _add_pre_pep8_methods(self) -> None:
        """OR-Tools gives each new model its methods' old names, which takes longer than an easy search."""


class Encoder:
    """A CP-SAT model over some cells, of which `domains` narrows some. Equal terms share their variables."""

    def __init__(self, cells: Sequence[Cell], domains: Mapping[int, Ints] = {}) -> None:
        self.model: cp_model.CpModel = _Model()
        self.numbers: dict[int, Any] = {}  # by cell, its variable
        self.flags: dict[int, dict[int, Any]] = {}  # by cell and code, whether it holds that name
        self._cells = cells
        self._domains = domains
        self._made: dict[Term, Any] = {}

    def codes(self, cell: int) -> Ints:
        """What a cell may hold."""
        return self._domains[cell] if cell in self._domains else self._cells[cell].codes

    def add_total(self, condition: Term) -> None:
        """Require a condition that has its guards against dividing by zero."""
        op, args = condition.op, condition.args
        if op == "and":
            for part in args:
                self.add_total(part)
        elif op in ("or", "not"):
            self.model.add_bool_or(self._clause(condition))
        elif self._posted(condition):
            return
        elif (definition := expanded(condition)) is not None:
            self.add_total(definition)
        elif op in COMPARE and not self._is_flag(condition):
            self.model.add(self._compare(op, args))
        else:
            self.model.add_bool_or([self.literal(condition)])

    def excess(self, condition: Term, most: int) -> Any:
        """An amount that is at least how far a total condition is missed: 1, or 1, 3, 5... for a bound."""
        if condition.op == "and":
            return sum(self.excess(part, most) for part in condition.args)
        if condition.op not in ("<=", ">=") or expanded(condition) is not None:
            missed = self.model.new_bool_var("")
            self.model.add_bool_or([missed, *self._clause(condition)])
            return missed
        less, more = map(self.number, condition.args if condition.op == "<=" else condition.args[::-1])
        amount = self.model.new_int_var(0, most, "")
        self.model.add(2 * (less - more) - 1 <= amount)
        return amount

    def _posted(self, condition: Term) -> bool:
        """Whether CP-SAT has a global constraint of its own for a condition, which is then stated."""
        if is_global(condition):
            return GLOBALS[condition.op].post(condition, None, self)
        call, own, other = bounded_call(condition) or (condition, None, None)
        return bool(own and own.op == "int" and not other and GLOBALS[call.op].post(call, own.value, self))

    def _clause(self, condition: Term) -> list[Any]:
        if condition.op == "not" and condition.args[0].op == "and":
            return [_opposite(self.literal(part)) for part in condition.args[0].args]
        return list(map(self.literal, condition.args if condition.op == "or" else [condition]))

    def literal(self, condition: Term) -> Any:
        """A Boolean for a total condition."""
        if (found := self._made.get(condition)) is None:
            found = self._made[condition] = self._condition(condition)
        return found

    def _condition(self, term: Term) -> Any:
        op, args = term.op, term.args
        if op in CONSTANTS:
            return bool(term.value)
        if op in ("!=", "not in", "not"):  # One Boolean for both lets the solver see that they are opposite.
            return _opposite(self.literal(negated(term)))
        if self._is_flag(term):
            return self._holding(args[0].value, {item.value for item in args[1].args or args[1:]})
        if op == "in":
            return self.disjunction([self.literal(node("==", args[0], item)) for item in args[1].args])
        if op in GLOBALS and (own := GLOBALS[op].truth(term, self)) is not None:
            return own
        if (definition := expanded(term)) is not None:
            return self.literal(definition)
        if op in COMPARE:
            return self.reified(self._compare(op, args), self._compare(NEGATED[op], args))
        parts = list(map(self.literal, args))
        return self.conjunction(parts) if op == "and" else self.disjunction(parts)

    def _is_flag(self, condition: Term) -> bool:
        """Whether it tests a cell with a few names for some of them."""
        if condition.op not in ("==", "!=", "in") or (cell := condition.args[0]).op != "cell":
            return False
        values = condition.args[1].args if condition.op == "in" else condition.args[1:]
        is_few = self._cells[cell.value].named and len(self.codes(cell.value)) <= _MOST_FLAGS
        return is_few and all(each.op in CONSTANTS for each in values)

    def _holding(self, cell: int, codes: set[int]) -> Any:
        if cell not in self.flags:
            self.flags[cell] = {code: self.model.new_bool_var("") for code in self.codes(cell).tolist()}
            self.model.add_exactly_one(self.flags[cell].values())
            self._link(cell)
        inside = [flag for code, flag in self.flags[cell].items() if code in codes]
        outside = [flag for code, flag in self.flags[cell].items() if code not in codes]
        if len(outside) < 2:
            return _opposite(outside[0]) if outside else True
        if len(inside) < 2:
            return inside[0] if inside else False
        either = self.model.new_bool_var("")
        self.model.add_exactly_one([*inside, ~either])
        return either

    def _link(self, cell: int) -> None:
        if cell in self.flags and cell in self.numbers:
            for code, flag in self.flags[cell].items():
                self.model.add(self.numbers[cell] == code).only_enforce_if(flag)
                self.model.add(self.numbers[cell] != code).only_enforce_if(~flag)

    def _compare(self, op: str, sides: Sequence[Term]) -> Any:
        return COMPARE[op](*map(self.number, sides))

    def reified(self, positive: Any, negative: Any) -> Any:
        """A Boolean that tells which of two opposite linear constraints holds."""
        truth = self.model.new_bool_var("")
        self.model.add(positive).only_enforce_if(truth)
        self.model.add(negative).only_enforce_if(~truth)
        return truth

    def conjunction(self, parts: Sequence[Any]) -> Any:
        """A Boolean for all of some Booleans."""
        if len(parts) < 2:
            return parts[0] if parts else True
        truth = self.model.new_bool_var("")
        self.model.add_bool_and(parts).only_enforce_if(truth)
        self.model.add_bool_or([truth, *map(_opposite, parts)])
        return truth

    def disjunction(self, parts: Sequence[Any]) -> Any:
        """A Boolean for any of some Booleans."""
        return _opposite(self.conjunction(list(map(_opposite, parts))))

    def cell(self, index: int) -> Any:
        """The variable of a cell."""
        if index not in self.numbers:
            codes = self.codes(index)
            domain = cp_model.Domain(int(codes[0]), int(codes[-1]))
            if domain.size() > len(codes):
                domain = cp_model.Domain.from_values(codes.tolist())
            self.numbers[index] = self.model.new_int_var_from_domain(domain, self._cells[index].label)
            self._link(index)
        return self.numbers[index]

    def number(self, term: Term) -> Any:
        """A term that is always defined, as a linear expression."""
        if not term.args:
            return self.cell(term.value) if term.op == "cell" else int(term.value)
        if term.op in ("==", "!=") and all(map(self._is_bit, term.args)):
            # In a sum, this form shows the solver the totals of the bits themselves.
            differ = sum(map(self.number, term.args)) - 2 * self.number(node("*", *term.args))
            return differ if term.op == "!=" else 1 - differ
        if is_condition(term):
            return int(found) if isinstance(found := self.literal(term), bool) else found
        if term not in self._made:
            self._made[term] = self._arithmetic(term)
        return self._made[term]

    def _is_bit(self, term: Term) -> bool:
        is_number = term.op == "cell" and not self._cells[term.value].named
        return is_number and self.codes(term.value)[:3].tolist() == [0, 1]

    def variable(self, term: Term) -> Any:
        """The term as one variable, which products, divisions and global constraints need."""
        if isinstance(found := self.number(term), int | cp_model.IntVar):
            return found
        variable = self._fresh(term)
        self.model.add(variable == found)
        if not is_condition(term):
            self._made[term] = variable
        return variable

    @cached_property
    def _ends(self) -> Ints:
        return np.array([cell.ends for cell in self._cells]).T

    def _fresh(self, term: Term) -> Any:
        return self.model.new_int_var(*interval(term, self._ends), "")

    def _arithmetic(self, term: Term) -> Any:
        op, args = term.op, term.args
        if op in GLOBALS:
            if (definition := expanded(term)) is None:
                raise InputError(f"compare {op} with numbers alone")
            return self.number(definition)
        if op in DIVISIONS and (portable := rewrite_divisions(term, self._ends)) != term:
            return self.number(portable)
        parts = list(map(self.number, args[0].args if op == "element" else args))
        match op:
            case "+":
                return cp_model.LinearExpr.sum(parts)
            case "neg":
                return -parts[0]
            case "*" if int in map(type, parts):
                return parts[0] * parts[1]
            case "*" if all(map(self._is_bit, args)):
                return self.conjunction(parts)
            case "-" if args[0].op != "cell" or args[1].op != "cell":
                return parts[0] - parts[1]
            case "-" if args[0].value > args[1].value:
                return -self.number(node("-", *reversed(args)))
        model, result = self.model, self._fresh(term)
        match op:
            case "-":  # One variable for a gap lets the solver learn about all the pairs of values with it.
                model.add(result == parts[0] - parts[1])
            case "if":
                model.add(result == parts[1]).only_enforce_if(self.literal(args[0]))
                model.add(result == parts[2]).only_enforce_if(_opposite(self.literal(args[0])))
            case "element":
                model.add_element(self.variable(args[1]), list(map(self.variable, args[0].args)), result)
            case "abs":
                model.add_abs_equality(result, parts[0])
            case "min":
                model.add_min_equality(result, parts)
            case "max":
                model.add_max_equality(result, parts)
            case "*":
                model.add_multiplication_equality(result, list(map(self.variable, args)))
            case "//":
                model.add_division_equality(result, *map(self.variable, args))
            case "%":
                model.add_modulo_equality(result, *map(self.variable, args))
        return result


def _opposite(literal: Any) -> Any:
    return not literal if isinstance(literal, bool) else ~literal
