"""Name the kinds of file that are not read, and say how to save each so that it can be."""

import re
from pathlib import Path

from leakbound.core.errors import Fault, InputError
from leakbound.formats.files.review_folder import FILE_NAME as REVIEW_FILE
from leakbound.formats.files.source import Source

_PYTHON = re.compile(r"""\s*\w+ *= *\[\s*[(\[{]\s*u?["']""")
_WEBANNO_2 = re.compile(r"\s*# (de\.tudarmstadt|webanno)\.[\w.]+ \|")
_EXPORT_AGAIN = "Export it as UIMA CAS XMI, UIMA CAS JSON or WebAnno TSV 3."


def refuse_by_name(source: Source) -> None:
    head = source.head[:2000]
    if source.suffix == ".py" or (_PYTHON.match(head) and "entities" in head):
        cause = "it is Python source, which is never run"
        remedy = "Save its list with json.dump, or give that list to leakbound's Python functions."
    elif source.suffix in (".pkl", ".pickle"):
        cause = "it is a Python pickle, which is never loaded"
        remedy = "Save its records with json.dump."
    elif source.suffix == ".arrow":
        cause = "it is an Arrow file, as a Hugging Face data set's save_to_disk writes"
        remedy = "Save the data set with to_parquet, or give it to leakbound's Python functions."
    elif Path(source.name).name == REVIEW_FILE:
        cause = "it belongs to a review's folder, which holds no text"
        remedy = "Name the documents themselves. Where gold is wanted, name the folder."
    elif source.suffix in (".ser", ".bcas") or _WEBANNO_2.match(head):
        cause, remedy = "it is a binary CAS, or WebAnno TSV 2", _EXPORT_AGAIN
    else:
        return
    raise InputError(Fault(cause, remedy, source.name))
