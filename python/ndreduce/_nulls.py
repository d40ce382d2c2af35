"""Refuses data with nulls, which converting it to an array would turn into values."""

import sys
from typing import Any


def check_arrow(x: Any) -> None:
    if type(x).__module__.startswith("polars"):
        if _polars_has_nulls(x):
            raise ValueError("this Polars data has nulls: call drop_nulls() or fill_null() first")
        return
    try:
        import pyarrow
    except ImportError:
        raise TypeError("Arrow data is read through pyarrow: install it first") from None
    if _arrow_has_nulls(pyarrow, x):
        raise ValueError(
            "this Arrow data has nulls: use pyarrow.compute's drop_null or fill_null first"
        )
    if isinstance(x, pyarrow.Scalar):  # NumPy takes it for an object, which is always true
        raise TypeError("an Arrow scalar is not a number to NumPy: call as_py() first")


def check_pandas(x: Any) -> None:
    if _pandas_has_na(sys.modules["pandas"], x):
        raise ValueError("this pandas data holds NA: call dropna() or fillna() first")


def _polars_has_nulls(x: Any) -> bool:
    polars = sys.modules["polars"]
    if isinstance(x, polars.DataFrame):
        return any(map(_polars_has_nulls, x.get_columns()))
    if not isinstance(x, polars.Series):
        raise TypeError(f"a Polars {type(x).__name__} holds no data: collect a DataFrame first")
    if x.has_nulls():
        return True
    if x.dtype == polars.Struct:
        return _polars_has_nulls(x.struct.unnest())
    if x.dtype == polars.Array:
        return _polars_has_nulls(x.arr.to_list())
    # An empty list explodes into a null that was not there.
    return x.dtype == polars.List and _polars_has_nulls(x.filter(x.list.len() > 0).explode())


def _arrow_has_nulls(arrow: Any, x: Any) -> bool:
    """`null_count` tells only of the outermost level."""
    if isinstance(x, arrow.Tensor):
        return False
    if isinstance(x, arrow.Table | arrow.RecordBatch):
        parts = x.columns
    elif isinstance(x, arrow.ChunkedArray):
        parts = x.chunks
    elif isinstance(x, arrow.Scalar):
        parts = [arrow.repeat(x, 1)]
    elif not isinstance(x, arrow.Array):
        parts = [arrow.array(x) if hasattr(x, "__arrow_c_array__") else arrow.chunked_array(x)]
    elif x.null_count:
        return True
    elif isinstance(x, arrow.ExtensionArray):
        parts = [x.storage]
    elif isinstance(x, arrow.DictionaryArray):
        parts = [x.dictionary.take(x.indices.unique())]
    elif isinstance(x, arrow.RunEndEncodedArray):
        parts = [x.values.slice(x.find_physical_offset(), x.find_physical_length())]
    elif isinstance(x, arrow.StructArray):
        parts = x.flatten()
    elif isinstance(x, arrow.UnionArray | arrow.MapArray):
        raise TypeError(f"Arrow data of type {x.type} is not an array of numbers")
    else:
        parts = [x.flatten()] if hasattr(x, "flatten") else []
    return any(_arrow_has_nulls(arrow, part) for part in parts)


def _pandas_has_na(pandas: Any, x: Any) -> bool:
    if isinstance(x, pandas.DataFrame):
        return any(_pandas_has_na(pandas, column) for _, column in x.items())
    dtype = getattr(x, "dtype", None)
    if isinstance(dtype, pandas.ArrowDtype):
        arrow = sys.modules["pyarrow"]
        return _arrow_has_nulls(arrow, arrow.array(x))
    if isinstance(dtype, pandas.CategoricalDtype):
        dtype = dtype.categories.dtype
    if getattr(dtype, "na_value", None) is pandas.NA:
        return bool(pandas.isna(x).any())
    if getattr(dtype, "kind", None) == "O":
        return any(item is pandas.NA for item in x)
    return x is pandas.NA
