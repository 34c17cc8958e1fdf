"""The sizes past which input is refused."""

CELLS = 5_000
AXES = 6
DOMAIN_SIZE = 2_000_001  # as in -1000000..1000000
INSTANCES = 200  # of different sizes or data, to learn from at once
INTEGER = 10**9
INTERMEDIATE = 10**15  # far enough below 2**63 for CP-SAT to add thousands of such terms
EXPRESSION_LENGTH = 2_000
EXPRESSION_DEPTH = 30
FORMULA_LENGTH = 200_000  # a formula may list thousands of cells
FORMULA_STEPS = 5_000_000  # to ground one formula, with each turn of a loop counted
FORMULA_CONSTRAINTS = 500_000  # one for each turn of the loops at its end
EXPRESSION_NODES = 20_000  # after a chained comparison or a division has been written out for a solver
DATA_ITEMS = 1_000_000
ROSTER_SIZE = 100_000_000  # person-days times codes, in all the periods that are read at once
ROSTER_DAYS = 7_500  # from the first date of a list of duties to its last
BIAS_SIZE = 10_000_000
FILE_BYTES = 256 * 2**20
SHEET_CELLS = 20_000_000  # of a workbook, with the empty ones above and to the left of filled ones
