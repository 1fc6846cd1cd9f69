"""The compiled core of COBWEB. It sees only the arrays that `state` describes."""
