"""Times `metafs predict` from start to exit, beside a script that unpickles an SVM."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import metafs
from commands import METAFS, seconds
from common import microarray_folder

SCRIPT = """
import sys, joblib, pandas as pd
model = joblib.load(sys.argv[1])
new = pd.read_csv(sys.argv[2], index_col=0)[model.feature_names_in_]
pd.DataFrame(model.predict_proba(new), new.index).to_csv(sys.stdout)
"""


def main(folder):
    data = metafs.load(microarray_folder() / "leukemia.npz")
    selector = metafs.FeatureSelector(n_features=20, random_state=0)
    run = metafs.save_run(folder / "run", selector.fit(data.X, data.y), data)
    table = pd.DataFrame(data.X, columns=data.feature_names)
    peer = make_pipeline(MinMaxScaler(), CalibratedClassifierCV(SVC(C=10), ensemble=False))
    joblib.dump(peer.fit(table[run.features], data.y), folder / "peer")
    cases = {
        "1 sample, the panel": table[run.features][:1],
        "72 samples, 7,129 genes": table,
        "72 samples, 7,129 genes, labelled": table.assign(**{data.target: data.y}),
        "50,000 samples, the panel": table[run.features].iloc[np.arange(50_000) % len(table)],
    }
    print("| CSV file | metafs predict (s) | pandas and joblib (s) | ratio (target 1) |")
    print("|---|---|---|---|")
    for case, rows in cases.items():
        file = folder / "new.csv"
        rows.set_axis([f"s{row}" for row in range(len(rows))]).to_csv(file, index_label="sample")
        ours = seconds(METAFS, "predict", run.folder, file)
        theirs = seconds(sys.executable, "-c", SCRIPT, folder / "peer", file)
        print(f"| {case} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
