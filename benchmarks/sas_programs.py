"""Writes scikit-learn models, fitted on `loans.design`, as score code in the shapes that SAS exports.

Each program sets P_BAD1 and P_BAD0. Single trees route missing numbers themselves, `proc_logistic` leaves such
rows unscored, and the others fill them first.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.loans import FILLS, JOBS, NUMBERS

_FILLED = tuple(f"IMP_{name}" for name in NUMBERS)
_DUMMIES = tuple(f"_1_{position}" for position in range(len(JOBS)))
_DECLARATIONS = """\
*------------------------------------------------------------*;
* The model's inputs: "as trained",
  on two lines;
LENGTH _WARN_ $ 4 I_BAD $ 12;
LABEL _WARN_ = 'Warnings' ;
label P_BAD1 = 'Predicted: BAD=1' P_BAD0 = "Predicted: BAD=0";
"""


def miner_regression(model: Any) -> str:
    """From a LogisticRegression."""
    effects = "".join(
        f"*** Effect: {name} ;\n_TEMP = {name} ;\n_LP0 = _LP0 + ( {_number(weight)} * _TEMP);\n"
        for name, weight in zip(_FILLED + _DUMMIES, model.coef_[0], strict=True)
    )
    checks = "".join(
        f"if missing( {name} ) then do;\n   substr(_warn_,1,1) = 'M';\n   _DM_BAD = 1;\nend;\n" for name in _FILLED
    )
    return f"""{_DECLARATIONS}{_imputation()}drop _DM_BAD;
_DM_BAD=0;
{checks}{_dummies()}if _DM_BAD > 0 then do;
   _P0 = 0.2; _P1 = 0.8;
   goto REGDR1;
end;
drop _TEMP _LP0;
_LP0 = 0;
{effects}_TEMP = {_number(model.intercept_[0])} + _LP0;
if (_TEMP < 0) then do;
   _TEMP = exp(_TEMP);
   _P0 = _TEMP / (1 + _TEMP);
end;
else _P0 = 1 / (1 + exp(-_TEMP));
_P1 = 1.0 - _P0;
REGDR1:
*** Posterior probabilities and predicted level;
array REGDRF [2] $12 _temporary_ ('1' '0' );
P_BAD1 = _P0; _MAXP = _P0; _IY = 1;
P_BAD0 = _P1;
if (_P1 > _MAXP + 1E-8) then do; _MAXP = _P1; _IY = 2; end;
I_BAD = REGDRF[_IY];
"""


def miner_tree(model: Any) -> str:
    """From a DecisionTreeClassifier fitted with its missing numbers."""
    tree = model.tree_

    def below(node: int) -> str:
        if _is_leaf(tree, node):
            return f"_NODE_ = {node};\n{_posteriors(tree, node)}"
        setup, goes_left = _split(tree, node, NUMBERS)
        left, right = below(tree.children_left[node]), below(tree.children_right[node])
        return f"{setup}IF {goes_left} THEN DO;\n{left}END;\nELSE DO;\n{right}END;\n"

    return f"{_DECLARATIONS}LENGTH _ARBFMT_12 $ 12; DROP _ARBFMT_12;\n_ARBFMT_12 = ' '; /* blank */\n{below(0)}"


def miner_boosting(model: Any) -> str:
    """From a GradientBoostingClassifier. Each leaf is a block that tests its whole path."""
    blocks = []
    for tree in (stage[0].tree_ for stage in model.estimators_):
        for leaf, path in _paths(tree):
            block = f"_ARB_F_ + {_number(model.learning_rate * tree.value[leaf, 0, 0])};\n"
            for node, is_left in reversed(path):
                setup, goes_left = _split(tree, node, _FILLED)
                test = goes_left if is_left else f"NOT ({goes_left})"
                block = (
                    f"_BRANCH_ = -1;\n{setup}IF {test} THEN DO;\n  _BRANCH_ = {2 - is_left};\n  END;\n"
                    f"IF _BRANCH_ GT 0 THEN DO;\n{block}END;\n"
                )
            blocks.append(f"********** NODE {leaf} **********;\nIF _ARB_BADF_ EQ 0 THEN DO;\n{block}END;\n")
    prior = model.init_.class_prior_
    return f"""{_DECLARATIONS}{_imputation()}LENGTH _ARBFMT_12 $ 12; DROP _ARBFMT_12 _ARB_F_ _BRANCH_;
_ARB_F_ = {_number(np.log(prior[1] / prior[0]))};
_ARB_BADF_ = 0;
{"".join(blocks)}IF _ARB_BADF_ NE 0 THEN P_BAD1 = {_number(prior[1])};
ELSE IF _ARB_F_ > 45.0 THEN P_BAD1 = 1;
ELSE IF _ARB_F_ < -45.0 THEN P_BAD1 = 0;
ELSE P_BAD1 = 1.0/(1.0 + EXP( - _ARB_F_));
P_BAD0 = 1.0 - P_BAD1;
"""


def miner_neural(pipeline: Any) -> str:
    """From a StandardScaler and an MLPClassifier with one tanh layer."""
    scaler, net = pipeline[0], pipeline[-1]
    inputs = [f"S_{name}" for name in _FILLED + _DUMMIES]
    hidden = [f"H1{unit + 1}" for unit in range(len(net.intercepts_[0]))]
    scaling = "".join(
        f"   {name} = {_number(-mean / scale)} + {_number(1 / scale)} * {name[2:]} ;\n"
        for name, mean, scale in zip(inputs, scaler.mean_, scaler.scale_, strict=True)
    )
    units = "".join(
        f"   {name} = {_weighted(inputs, weights)} ;\n   {name} = {_number(bias)} + {name} ;\n"
        f"   {name} = TANH({name} );\n"
        for name, weights, bias in zip(hidden, net.coefs_[0].T, net.intercepts_[0], strict=True)
    )
    return f"""{_DECLARATIONS}{_imputation()}{_dummies()}_DM_BAD = 0;
IF NMISS({", ".join(_FILLED)}) THEN DO; SUBSTR(_WARN_, 1, 1) = 'M'; _DM_BAD = 1; END;
IF _DM_BAD EQ 0 THEN DO;
{scaling}{units}END;
ELSE DO; {" ".join(f"{name} = .;" for name in hidden)} END;
IF _DM_BAD EQ 0 THEN DO;
   P_BAD1 = {_number(net.intercepts_[1][0])} + {_weighted(hidden, net.coefs_[1][:, 0])} ;
   P_BAD0 = 0;
   _MAX_ = MAX (P_BAD1 , P_BAD0 );
   _SUM_ = 0.;
   P_BAD1 = EXP(P_BAD1 - _MAX_); _SUM_ = _SUM_ + P_BAD1 ;
   P_BAD0 = EXP(P_BAD0 - _MAX_); _SUM_ = _SUM_ + P_BAD0 ;
   P_BAD1 = P_BAD1 / _SUM_;
   P_BAD0 = P_BAD0 / _SUM_;
END;
ELSE DO; P_BAD1 = .; P_BAD0 = .; END;
"""


def miner_scorecard(pipeline: Any) -> str:
    """From a one-hot KBinsDiscretizer and a LogisticRegression."""
    weights = iter(pipeline[-1].coef_[0])
    groups = []
    for name, edges in zip(_FILLED + _DUMMIES, pipeline[0].bin_edges_, strict=True):
        cuts = [_number(edge) for edge in edges[1:-1]]
        tests = [f"{name} < {cuts[0]}"]
        tests += [f"{cuts[group - 1]} <= {name} < {cuts[group]}" for group in range(1, len(cuts))]
        tests += [f"{cuts[-1]} <= {name}"]
        chain = "else\n".join(
            f"if {test} then do;\nGRP_{name} = {group};\nWOE_{name} = {_number(next(weights))};\nend;\n"
            for group, test in enumerate(tests, 1)
        )
        groups.append(
            f'LABEL GRP_{name} = "Grouped: {name}";\nif MISSING({name}) then WOE_{name} = 0;\n'
            f"else if NOT MISSING({name}) then do;\n{chain}end;\n_LP0 = _LP0 + WOE_{name};\n"
            f"SCORECARD_POINTS = SCORECARD_POINTS + round(-28.85 * WOE_{name}, 1);\n"
        )
    return f"""{_DECLARATIONS}{_imputation()}{_dummies()}SCORECARD_POINTS = 0;
_LP0 = {_number(pipeline[-1].intercept_[0])};
{"".join(groups)}P_BAD1 = 1 / (1 + exp(-_LP0));
P_BAD0 = 1 - P_BAD1;
"""


def studio_logistic(model: Any) -> str:
    """From a LogisticRegression."""
    weights = [*model.intercept_, *model.coef_[0]]
    size = len(weights)
    numbers = "".join(f"_xrow_0_0_[{slot}] = '{name}'n;\n" for slot, name in enumerate(_FILLED, 2))
    levels = "".join(
        f"   when ('{job}') _xrow_0_0_[{slot}] = _temp_;\n" for slot, job in enumerate(JOBS, 2 + len(NUMBERS))
    )
    return f"""/*------------------\n  It's a comment; with a semicolon\n  ------------------*/
{_imputation()}drop _badval_ _linp_ _temp_ _i_;
_badval_ = 0; _linp_ = 0; _temp_ = 0; _i_ = 0;
array _xrow_0_0_{{{size}}} _temporary_;
array _beta_0_0_{{{size}}} _temporary_ ( {"  ".join(map(_number, weights))});
length _JOB_ $7; drop _JOB_;
_JOB_ = left(trim(put('JOB'n,$7.)));
if {" or ".join(f"missing({name})" for name in _FILLED)} then do; _badval_ = 1; goto skip_0_0; end;
do _i_=1 to {size}; _xrow_0_0_{{_i_}} = 0; end;
_xrow_0_0_[1] = 1;
{numbers}_temp_ = 1;
select (_JOB_);
{levels}   when ('Other', ' ') ;
   otherwise do; _badval_ = 1; goto skip_0_0; end;
end;
do _i_=1 to {size};
   _linp_ + _xrow_0_0_{{_i_}} * _beta_0_0_{{_i_}};
end;
skip_0_0:
length I_BAD $12;
array _levels_0_{{2}} $ 12 _TEMPORARY_ ('1'\n,'0'\n);
if (_badval_ eq 0) and not missing(_linp_) then do;
   if (_linp_ > 0) then do; "P_BAD1"n = 1 / (1+exp(-_linp_)); end;
   else do; "P_BAD1"n = exp(_linp_) / (1+exp(_linp_)); end;
   P_BAD0 = 1 - P_BAD1;
   if P_BAD1 >= 0.5 then I_BAD = _levels_0_{{1}}; else I_BAD = _levels_0_{{2}};
end; else do; _linp_ = .; P_BAD1 = .; P_BAD0 = .; end;
"""


def studio_tree(model: Any) -> str:
    """From a DecisionTreeClassifier fitted with its missing numbers: a loop over a node number."""
    tree = model.tree_

    def state(node: int) -> str:
        if _is_leaf(tree, node):
            shares = tree.value[node, 0]
            return (
                f"_leaf_id_ = {node};\n_new_id_ = -1;\n_dt_pred_lev_ = {1 - shares.argmax()};\n"
                f"_dt_fi_7_{{1}} = {_number(shares[1])};\n_dt_fi_7_{{2}} = {_number(shares[0])};\n"
            )
        feature, left, right = tree.feature[node], tree.children_left[node], tree.children_right[node]
        if feature >= len(NUMBERS):
            return (
                f"_strfmt_7_ = left(trim(put(JOB,$7.)));\nif _strfmt_7_ in ('{JOBS[feature - len(NUMBERS)]}') "
                f"then do; _new_id_ = {right}; end;\nelse do; _new_id_ = {left}; end;\n"
            )
        return f"""_numval_ = {NUMBERS[feature]};
if missing(_numval_) then do;
   _new_id_ = -1;
   if (_new_id_ eq -1) then do;
      _new_id_ = {left if tree.missing_go_to_left[node] else right};
      goto ruleend_7_node_{node};
   end;
   ruleend_7_node_{node}:
   _node_id_ = _new_id_;
   goto nextnode_7;
end;
if (_numval_ le {_threshold(tree, node)}) then do; _new_id_ = {left}; end;
else do; _new_id_ = {right}; end;
"""

    chain = "else ".join(f"if _node_id_ eq {node} then do;\n{state(node)}end;\n" for node in range(tree.node_count))
    return f"""length _strfmt_7_ $12; drop _strfmt_7_;
_strfmt_7_ = ' ';
array _tlevname_7_{{2}} $12 _temporary_ ( '           1'\n'           0');
array _dt_fi_7_{{2}} _temporary_;
_node_id_ = 0;
_new_id_ = -1;
nextnode_7:
{chain}if _new_id_ >= 0 then do; _node_id_ = _new_id_; goto nextnode_7; end;
I_BAD = _tlevname_7_{{_dt_pred_lev_+1}};
_i_ = 1;
_dt_predp_ = _dt_fi_7_{{_i_}};
P_BAD1 = _dt_predp_;
_i_+1;
_dt_predp_ = _dt_fi_7_{{_i_}};
P_BAD0 = _dt_predp_;
if "P_BAD1"n = . then "P_BAD1"n = 0.2;
"""


def hpsplit(model: Any) -> str:
    """From a DecisionTreeClassifier fitted with its missing numbers: forward jumps from node to node."""
    tree = model.tree_

    def step(node: int) -> str:
        if _is_leaf(tree, node):
            return f"{_posteriors(tree, node)}GOTO TREE_DONE;\n"
        setup, goes_left = _split(tree, node, NUMBERS, normalise="_ARBFMT_12 = DMNORM(_ARBFMT_12, 12);")
        left, right = tree.children_left[node], tree.children_right[node]
        return f"{setup}IF {goes_left} THEN GOTO NODE_{left};\nELSE GOTO NODE_{right};\n"

    steps = "".join(f"NODE_{node}: * node's test;\n{step(node)}" for node in range(tree.node_count))
    return f"{_DECLARATIONS}LENGTH _ARBFMT_12 $12;\n{steps}TREE_DONE: ;\n"


def proc_logistic(model: Any) -> str:
    """From a LogisticRegression."""
    levels = "else ".join(
        f"if _st7 = '{job.upper()}' then do;\n   {name} = 1;\nend;\n" for job, name in zip(JOBS, _DUMMIES, strict=True)
    )
    effects = "".join(
        f"*** Effect: {name};\n_LP0 = _LP0 + ({_number(weight)}) * {name};\n"
        for name, weight in zip(NUMBERS + _DUMMIES, model.coef_[0], strict=True)
    )
    return f"""{_DECLARATIONS}format U_BAD BEST12.0;
drop _LMR_BAD;
_LMR_BAD=0;
if nmiss({",".join(NUMBERS)}) then do; _LMR_BAD=1; goto _SKIP_000; end;
{" ".join(f"{name}= 0;" for name in _DUMMIES)}
length _st7 $ 7; drop _st7;
_st7 = left(trim(put(JOB, $7.0)));
call dmnorm(_st7, 7);
{levels}_LP0 = 0;
{effects}_TEMP = {_number(model.intercept_[0])} + _LP0;
P_BAD1 = 1 / (1 + exp(-_TEMP));
P_BAD0 = 1.0 - P_BAD1;
_IY = 1 + (P_BAD0 > P_BAD1 + 1E-8);
select( _IY );
   when (1) do; I_BAD = '1' ; U_BAD = 1; end;
   when (2) do; I_BAD = '0' ; U_BAD = 0; end;
   otherwise do; I_BAD = ''; U_BAD = .; end;
end;
_SKIP_000:
if _LMR_BAD = 1 then do; I_BAD = ''; P_BAD1 = .; P_BAD0 = .; end;
"""


def _number(value: float) -> str:
    return repr(float(value)).upper()


def _weighted(names: Iterable[str], weights: Iterable[float]) -> str:
    return "\n      + ".join(f"{_number(weight)} * {name}" for name, weight in zip(names, weights, strict=True))


def _imputation() -> str:
    return "".join(
        f"length IMP_{name} 8;\nIMP_{name} = {name};\nif {name} = . then IMP_{name} = {fill};\n"
        for name, fill in FILLS.items()
    )


def _dummies() -> str:
    levels = "else ".join(
        f"if _dm12 = '{job.upper()}' then do;\n   {name} = 1;\nend;\n" for job, name in zip(JOBS, _DUMMIES, strict=True)
    )
    return f"""{" ".join(f"{name} = 0;" for name in _DUMMIES)}
if not missing( JOB ) then do;
   length _dm12 $ %dmnorlen; drop _dm12 ;
   _dm12 = put( JOB , $7. );
   %DMNORMIP( _dm12 )
{levels}end;
"""


def _is_leaf(tree: Any, node: int) -> bool:
    return bool(tree.children_left[node] < 0)


def _posteriors(tree: Any, node: int) -> str:
    shares = tree.value[node, 0]
    return f"P_BAD1 = {_number(shares[1])};\nP_BAD0 = {_number(shares[0])};\nI_BAD = '{shares.argmax()}' ;\n"


def _threshold(tree: Any, node: int) -> str:
    # A split of the missing from the rest has an infinite threshold.
    return _number(min(tree.threshold[node], 1e300))


def _split(tree: Any, node: int, names: Sequence[str], normalise: str = "%DMNORMIP( _ARBFMT_12);") -> tuple[str, str]:
    """The statements that prepare a node's test, and the condition for going left."""
    feature = tree.feature[node]
    if feature >= len(names):
        job = JOBS[feature - len(names)].upper()
        return f"_ARBFMT_12 = PUT( JOB , $7.);\n{normalise}\n", f"_ARBFMT_12 NOTIN ('{job}' )"
    guard = "MISSING({} ) OR" if tree.missing_go_to_left[node] else "NOT MISSING({} ) AND"
    return "", f"{guard.format(names[feature])}\n  {names[feature]} <= {_threshold(tree, node)}"


def _paths(
    tree: Any, node: int = 0, path: tuple[tuple[int, bool], ...] = ()
) -> Iterator[tuple[int, tuple[tuple[int, bool], ...]]]:
    """Each leaf, with the nodes above it and whether it lies to their left."""
    if _is_leaf(tree, node):
        yield node, path
    else:
        yield from _paths(tree, tree.children_left[node], (*path, (node, True)))
        yield from _paths(tree, tree.children_right[node], (*path, (node, False)))
