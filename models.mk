# The environment and the models that tests/models needs, all inside .models/. See docs/models.md.
MODELS := .models
MODELS_BIN := $(MODELS)/venv/bin
MODELS_EXTRAS := presidio,spacy,hf,onnx,train,gliner,openmed,http,compat
MODELS_PACKAGES := ginza ja-ginza spacy-pkuseg click pytest pytest-xdist hypothesis
SPACY_MODELS := en_core_web_lg en_core_web_sm zh_core_web_sm
BERT := $(MODELS)/bert-base-NER

.PHONY: models test-models bench-models

models: $(MODELS)/.spacy $(MODELS)/.onnx

test-models: models
	LEAKBOUND_MODELS=$(MODELS) OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(MODELS_BIN)/pytest --numprocesses 2 --dist loadfile tests/models

bench-models: models
	$(MODELS_BIN)/python benchmarks/onnx_speed.py $(BERT) $(BERT)-onnx

$(MODELS_BIN)/python:
	$(PYTHON) -m venv $(MODELS)/venv

# Compiling every module of these libraries would take longer than installing them.
$(MODELS)/.packages: pyproject.toml constraints.txt constraints-models.txt | $(MODELS_BIN)/python
	$(MODELS_BIN)/python -m pip install --quiet --no-compile \
		--constraint constraints.txt --constraint constraints-models.txt \
		--editable '.[$(MODELS_EXTRAS)]' $(MODELS_PACKAGES)
	@touch $@

# spaCy's models are not on PyPI. conda-forge's are plain Python packages, so a copy installs them.
$(MODELS)/.spacy: | $(MODELS)/.packages
ifeq ($(shell command -v micromamba),)
	for model in $(SPACY_MODELS); do $(MODELS_BIN)/python -m spacy download $$model || exit; done
else
	micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge \
		--prefix "$(CURDIR)/$(MODELS)/conda" $(SPACY_MODELS:%=spacy-model-%=3.8.0)
	cp -R $(SPACY_MODELS:%=$(MODELS)/conda/%*) $(MODELS)/venv/lib/python*/site-packages/
	rm -r $(MODELS)/conda
endif
	@touch $@

$(MODELS)/.bert: | $(MODELS)/.packages
	HF_HUB_DISABLE_PROGRESS_BARS=1 $(MODELS_BIN)/python -c "import huggingface_hub as hub; \
		hub.snapshot_download('dslim/bert-base-NER', local_dir='$(BERT)', \
		allow_patterns=['*.json', '*.safetensors', '*.txt'], ignore_patterns='onnx/*')"
	@touch $@

$(MODELS)/.onnx: $(MODELS)/.bert src/leakbound/training/export.py
	rm -rf $(BERT)-onnx $(BERT)-int8 $(BERT)-exported
	$(MODELS_BIN)/leakbound export $(BERT) -o $(BERT)-exported
	mv $(BERT)-exported/onnx $(BERT)-onnx
	mv $(BERT)-exported/int8 $(BERT)-int8
	rmdir $(BERT)-exported
	@touch $@
