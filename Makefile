HUBD := .build/release/hubd
LIBRARIES := libmosquitto-dev libsodium-dev libsqlite3-dev libyaml-dev \
	libbluetooth-dev libgpiod-dev libpcre2-dev libssl-dev libsystemd-dev libcurl4-openssl-dev libmicrohttpd-dev libwslay-dev libqrencode-dev libprotobuf-c-dev \
	libical-dev libasound2-dev libkissfft-dev libsamplerate0-dev libsndfile1-dev
# Debian's own Swift keeps its static runtime in a further package.
DEBIANS_SWIFT := $(if $(wildcard /usr/libexec/swift/bin/swiftc),swiftlang-dev g++)
PACKAGES := pkg-config $(LIBRARIES) $(DEBIANS_SWIFT) mosquitto mosquitto-clients tzdata
TEST_PACKAGES := openssl python3-paho-mqtt python3-yaml python3-jsonschema python3-websocket \
	chromium chromium-driver python3-selenium zbar-tools curl
UNITTEST := cd Tests/Live && HUBD=$(abspath $(HUBD)) /usr/bin/python3 -B -m unittest
SWIFT_FLAGS ?=
# docs/performance.md says what these are for. The tests run with the checks of exclusive access on.
RELEASE_FLAGS := -Xfrontend -function-sections -enforce-exclusivity=unchecked -use-ld=lld \
	-Xlinker --no-export-dynamic -Xlinker -zpack-relative-relocs \
	-Xlinker --symbol-ordering-file=$(CURDIR)/packaging/function-order -Xlinker --no-warn-symbol-ordering
# The linker that comes with Swift 6.0 crashes on this script.
HELPERS = $(if $(findstring version 6.0,$(shell swiftc --version 2>&1)),,-Xlinker --script=$(CURDIR)/packaging/helpers.ld)
RELEASE = swift build -c release --static-swift-stdlib \
	$(addprefix -Xswiftc ,$(RELEASE_FLAGS) $(HELPERS) -L$(CURDIR)/.build/static) $(SWIFT_FLAGS)
SWIFT_CODE := Package.swift Plugins Sources Tests Benchmarks Simulation $(wildcard Examples/*/Package.swift Examples/*/Sources Examples/*/Tests)

.PHONY: build demo test compare test-homekit test-clients test-outside test-esphome test-upgrade test-hardware deb test-package deb-arm64 test-arm64 test-example test-faults simulate mutate soak fuzz reference lint format bench layout clean

# Swift's runtime needs little of libstdc++. In a folder without its shared form, the linker takes only that little.
build:
	@scripts/install-packages $(PACKAGES)
	@mkdir -p .build/static && ln -sf "$$(cc -print-file-name=libstdc++.a)" .build/static/
	@$(RELEASE) --product hubd

demo: build
	@$(HUBD) demo

# The end-to-end tests run the release binary, since it alone is linked without the rest of Foundation.
test: build
	@scripts/install-packages $(TEST_PACKAGES)
	HUBD=$(abspath $(HUBD)) swift test $(SWIFT_FLAGS)
	Tests/Comparison/compare.py $(HUBD) --recorded
	/usr/bin/python3 -B Tests/Comparison/generated/compare.py $(HUBD) --recorded
	$(UNITTEST) discover

# Asks a real Home Assistant afresh. It needs root, micromamba, and 1 GB in ~/.cache.
compare: build
	@scripts/install-packages $(TEST_PACKAGES) iproute2
	Tests/Comparison/home-assistant install
	Tests/Comparison/compare.py $(HUBD)
	/usr/bin/python3 -B Tests/Comparison/generated/compare.py $(HUBD) --seeds 0 2000
	Tests/Comparison/home-assistant install-esphome
	Tests/ESPHome/firmware
	Tests/ESPHome/alone ../Comparison/home-assistant python compare.py $(abspath $(HUBD))
	$(UNITTEST) discovery api_shapes
	unshare --map-root-user --net sh -c 'ip link set lo up && $(UNITTEST) discovery_with_account'

# Against aiohomekit and a real Avahi, in a network of its own. It needs root.
test-homekit: build
	@scripts/install-packages python3-venv iproute2 dbus avahi-daemon avahi-utils
	/usr/bin/python3 -m venv .build/homekit
	.build/homekit/bin/pip install --quiet aiohomekit==4.0.1
	unshare --net --mount sh -c 'ip link set lo up && mount -t tmpfs none /run && \
		HUBD=$(abspath $(HUBD)) .build/homekit/bin/python -B Tests/Live/apple_home.py'

# Against AppDaemon, two more of Home Assistant's clients, and Prometheus. It needs micromamba.
CLIENTS := $(abspath .build/clients)
test-clients: build
	@scripts/install-packages curl
	test -x $(CLIENTS)/bin/prometheus || micromamba create -q -y -p $(CLIENTS) -c conda-forge python=3.13 pip prometheus=2.34.0
	$(CLIENTS)/bin/pip install --quiet --root-user-action ignore appdaemon==4.5.13 hass-client==1.4.1
	$(CLIENTS)/bin/python -m venv $(CLIENTS)/cli
	$(CLIENTS)/cli/bin/pip install --quiet homeassistant-cli==1.0.0
	export CLIENTS=$(CLIENTS) && $(UNITTEST) clients

# Follows docs/guides/outside.md with WireGuard, certbot, Caddy and Pebble, in networks of its own. It needs root.
test-outside: build
	@scripts/install-packages iproute2 nftables wireguard-tools wireguard-go qrencode bind9 pebble certbot \
		python3-certbot-dns-rfc2136 caddy openssl libnss3-tools chromium chromium-driver python3-selenium python3-websocket
	HUBD=$(abspath $(HUBD)) /usr/bin/python3 -B Tests/Outside/test_outside_access.py

# Against ESPHome's own firmware, built for Linux, in a network of its own. It needs root and micromamba.
test-esphome: build
	@scripts/install-packages g++ iproute2 dbus avahi-daemon avahi-utils
	Tests/ESPHome/firmware
	HUBD=$(abspath $(HUBD)) Tests/ESPHome/alone /usr/bin/python3 -B -m unittest discover

# It builds each commit in Tests/Upgrade/releases once, and those need cJSON. RELEASED_HUBD=FILE takes a ready binary for the newest.
test-upgrade: build
	@scripts/install-packages git python3-paho-mqtt libcjson-dev
	Tests/Upgrade/run $(HUBD)

# The real binary under a real kernel, with a simulated GPIO chip and Bluetooth controllers. It needs x86-64 Debian 12.
test-hardware: build
	@scripts/install-packages python3 dbus bluez
	HARDWARE_VM_TIMEOUT=400 Tests/Hardware/hardware-vm /usr/bin/python3 -B Tests/Hardware/test_hardware.py
	HARDWARE_VM_BLUETOOTH=dual Tests/Hardware/hardware-vm /usr/bin/python3 -B Tests/Hardware/test_hardware.py \
		Scanning WithBluetoothd

deb: build
	@scripts/install-packages debhelper build-essential
	packaging/build $(HUBD)

# It installs and removes the package on this machine, so run it as root on one that you can spare.
test-package: deb
	@scripts/install-packages lintian systemd python3
	/usr/bin/python3 -B Tests/Package/test_package.py hubd_*_$$(dpkg --print-architecture).deb

# For the Raspberry Pi, on x86-64. It installs nothing, and needs no Swift here. docs/guides/first-plugin.md shows the variables.
PACKAGE ?= .
PRODUCT ?= hubd
RELEASES ?= 12 13
deb-arm64:
	python3 -B packaging/arm64/build.py $(LIBRARIES) $(MORE_LIBRARIES) --package '$(PACKAGE)' --product '$(PRODUCT)' --releases $(RELEASES) \
		--flags='$(RELEASE_FLAGS)'

# Installs each of those packages in an emulated arm64 machine.
test-arm64: build deb-arm64
	@scripts/install-packages qemu-system-arm e2fsprogs kmod lintian cpio xz-utils
	python3 -B Tests/Arm64/test_arm64.py $(HUBD) $(RELEASES)

# The examples as others would build them: against this repository's last commit, by its URL.
EXAMPLE := HUBD_URL=file://$(CURDIR) HUBD_REVISION=$$(git rev-parse HEAD) swift test --scratch-path .build/examples
test-example:
	@scripts/install-packages mosquitto mosquitto-clients python3
	$(EXAMPLE) --package-path Examples/Doorbell
	$(EXAMPLE) --package-path Examples/Gate
	python3 -B Tests/Examples/test_gate.py .build/examples/debug/gatehub

# Ten minutes for each target, two at a time. The debugging checks put bounds on unsafe buffers, and the private imports
# let a target call a parser that its file keeps to itself.
SECONDS ?= 600
fuzz: build
	@scripts/install-packages python3-yaml
	HUBD_FUZZ=1 swift build -c release --scratch-path .build/fuzzer --product hubd-fuzz \
		-Xswiftc -sanitize=fuzzer -Xswiftc -use-ld=lld -Xswiftc -enable-testing \
		-Xswiftc -Xfrontend -Xswiftc -enable-private-imports -Xswiftc -assert-config -Xswiftc Debug
	/usr/bin/python3 -B Tests/Fuzz/run.py .build/fuzzer/release/hubd-fuzz $(SECONDS)

# It takes a quarter of an hour, a quiet machine, and root for its small disks.
test-faults: build
	@scripts/install-packages python3-paho-mqtt
	$(UNITTEST) faults floods

# A run that is cut short goes on where it was, as long as the program is the same.
HOUSEHOLDS ?= 1008
DAYS ?= 365
simulate: build
	$(RELEASE) --product hubd-simulate
	.build/release/hubd-simulate $(HOUSEHOLDS) $(DAYS) .build/simulation/$$(cksum <.build/release/hubd-simulate | cut -d" " -f1)

# Two houses run side by side for an hour, and one of them takes that for a month.
soak: build
	@scripts/install-packages python3 gcc
	printf '60\n60 30\n' | xargs -L 1 -P 2 /usr/bin/python3 -B Benchmarks/house/soak.py $(HUBD)

mutate: build
	python3 scripts/mutate.py

reference: build
	$(HUBD) plugins --markdown > docs/reference.md

lint:
	swift format lint --strict --recursive --parallel $(SWIFT_CODE)

format:
	swift format --in-place --recursive --parallel $(SWIFT_CODE)

bench: build
	@scripts/install-packages python3 chromium chromium-driver python3-selenium libcjson-dev
	Tests/Comparison/home-assistant install
	/usr/bin/python3 -B Benchmarks/house/contest.py $(HUBD)
	/usr/bin/python3 -B Benchmarks/house/page_speed.py $(HUBD)
	/usr/bin/python3 -B Benchmarks/house/energy_speed.py $(HUBD)
	/usr/bin/python3 -B Benchmarks/house/api_speed.py $(HUBD)
	/usr/bin/python3 -B Benchmarks/house/rounds.py $(HUBD)
	python3 Benchmarks/peers/race.py $(HUBD)
	python3 Benchmarks/bench.py $(HUBD)
	Tests/Comparison/home-assistant install-esphome
	Tests/ESPHome/alone python3 -B $(abspath Benchmarks/esphome.py $(HUBD))
	$(RELEASE) --product hubd-bench
	.build/release/hubd-bench

# Puts the functions that a working hub runs next to each other. Run it after a change to the start or to the path of a message.
layout: build
	@scripts/install-packages python3 valgrind binutils
	/usr/bin/python3 -B Benchmarks/house/layout.py $(HUBD) packaging/function-order
	rm $(HUBD)
	@$(RELEASE) --product hubd

clean:
	rm -rf .build
