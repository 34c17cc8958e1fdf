"""The functions that a script has if it calls them. Each calls only later ones.

CPMpy's variables have no holes, and it gives no value to one that is in no constraint. CP-SAT nests no
expressions, so its helpers make a variable that their arguments determine, which adds no solution.
"""

HELPERS = """\
def field_of(data, name):
    return data[name] if isinstance(data, dict) else [field_of(item, name) for item in data]

def restrict(cells, domain):
    model.add(cp.sum(np.ravel(cells)) >= np.size(cells) * min(domain))
    if len(domain) <= max(domain) - min(domain):
        model.add([cp.InDomain(cell, list(domain)) for cell in np.ravel(cells)])

def int_vars(values, shape, name):
    domain = cp_model.Domain.from_values(values)
    cells = [model.new_int_var_from_domain(domain, f"{name}{list(at) or ''}") for at in np.ndindex(shape)]
    return np.fromiter(cells, object).reshape(shape)[()]

def intervals(starts, durations):
    return [model.new_fixed_size_interval_var(variable(s), d, "") for s, d in zip(starts, durations)]

def arcs(cells):
    return [(i, j, holds(x, "==", j)) for i, x in enumerate(cells) for j in range(len(cells)) if i != j]

def all_of(parts):
    return holds(sum(parts), "==", len(parts))

def any_of(parts):
    return holds(sum(parts), ">=", 1)

def holds(left, op, right):
    cases = {"==": left == right, "!=": left != right, "<": left < right, ">=": left >= right,
             ">": left > right, "<=": left <= right}
    opposite = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
    truth = model.new_bool_var("")
    model.add(cases[op]).only_enforce_if(truth)
    model.add(cases[opposite[op]]).only_enforce_if(~truth)
    return truth

def element(items, index, *inner):
    terms = [element(item, *inner) for item in items] if inner else items
    return result_of(lambda result, cells: model.add_element(index, cells, result), terms)

def quotient(add_equality, top, bottom):
    result = model.new_int_var(0, ends(top)[1], "")
    add_equality(result, variable(top, 0), variable(bottom, 1))
    return result

def result_of(add_equality, terms, largest=max):
    size = largest(max(map(abs, ends(term))) for term in terms)
    result = model.new_int_var(-size, size, "")
    add_equality(result, [variable(term) for term in terms])
    return result

def variable(term, least=-(2**62)):
    result = model.new_int_var(max(least, ends(term)[0]), ends(term)[1], "")
    model.add(result == term)
    return result

def ends(term):
    flat = cp_model.FlatIntExpr(term + 0 * model.new_constant(0))
    parts = [(k * x.domain.min(), k * x.domain.max()) for k, x in zip(flat.coeffs, flat.vars)]
    return flat.offset + sum(map(min, parts)), flat.offset + sum(map(max, parts))"""
