HUBD := .build/release/hubd
PACKAGES := pkg-config libcjson-dev libmosquitto-dev libsodium-dev libsqlite3-dev libyaml-dev \
	mosquitto mosquitto-clients tzdata
TEST_PACKAGES := openssl
SWIFT_FLAGS ?=
SWIFT_CODE := Package.swift Sources Tests

.PHONY: build demo test lint format bench clean

build:
	@scripts/install-packages $(PACKAGES)
	swift build -c release --static-swift-stdlib --product hubd $(SWIFT_FLAGS)

demo: build
	@$(HUBD) demo

# The end-to-end tests run the release binary, since it alone is linked without the rest of Foundation.
test: build
	@scripts/install-packages $(TEST_PACKAGES)
	HUBD=$(abspath $(HUBD)) swift test $(SWIFT_FLAGS)

lint:
	swift format lint --strict --recursive --parallel $(SWIFT_CODE)

format:
	swift format --in-place --recursive --parallel $(SWIFT_CODE)

bench: build
	@scripts/install-packages python3
	python3 scripts/bench.py $(HUBD)

clean:
	rm -rf .build
