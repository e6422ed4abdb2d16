"""From the estimate to a decision. All of it is pure, and comes from the one serving fit.

spec        the chance that the product is off spec
ahead       the value that is already on its way, and where it settles
published   adds those two to each prediction
present     what the questions below start from
experience  what the assays can and cannot tell about moving an input
moves       a move as people type it
whatif      the response to a move
targets     the setting that reaches a value, or stays on spec
explain     why the value moved
"""
