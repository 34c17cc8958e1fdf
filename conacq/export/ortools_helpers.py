"""CP-SAT nests no expressions, so its script starts with those of these helpers that it calls.

Each makes a variable that its arguments determine, which leaves the number of solutions as it is. A helper
calls only later ones.
"""

HELPERS = """\
def int_array(domain, shape, name):
    cells = [model.new_int_var_from_domain(domain, f"{name}{list(at)}") for at in np.ndindex(shape)]
    return np.fromiter(cells, object).reshape(shape)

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
    return flat.offset + sum(map(min, parts)), flat.offset + sum(map(max, parts))
"""
