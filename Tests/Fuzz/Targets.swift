import BuiltInPlugins
import FoundationEssentials
import HubTesting

@testable import Bluetooth
@testable import Drivers
@testable import GaragePlugin
@testable import HubCore
@testable import Templates

private nonisolated(unsafe) let hub = try! TestHub(
    String(contentsOfFile: "Tests/Fuzz/house.yaml", encoding: .utf8), plugins: builtInPlugins)
private nonisolated(unsafe) let bare = try! Setup(path: "", text: "input_boolean: {a: {}}", plugins: builtInPlugins)
    .trial()

func testOneInput(data: UnsafePointer<UInt8>, count: Int) -> Int32 {
    let bytes = Array(UnsafeBufferPointer(start: data, count: count))
    let text = String(decoding: bytes, as: UTF8.self)
    switch CommandLine.arguments[1] {
    case "template": render(text)
    case "configuration": run(configuration: text)
    case "message": deliver(bytes)
    default: decode(bytes, text)
    }
    return 0
}

private func render(_ text: String) {
    _ = (Value(reading: text), Value(json: Array(text.utf8)))
    _ = try? Template(text).value(
        ["x": ["a": .list([.int(1), "b"])]], in: World(hub: Context(hub: bare, config: bare.root)))
}

/// YAML, every plugin's keys, and automations, which then run for a while and through a restart.
private func run(configuration: String) {
    // No tags, since the fuzzer must not read this machine's files.
    guard !configuration.replacing("!=", with: "").contains("!"), !configuration.contains("%TAG"),
        let hub = try? TestHub(configuration, plugins: builtInPlugins)
    else { return }
    hub.receive("go", "1")
    hub.advance(by: .seconds(2))
    hub.cutPower()
    try! hub.start()
    hub.advance(by: .seconds(2))
}

/// The topic is the first line. It reaches OwnTracks, PINs, sealed commands, gateways, devices and commands.
private func deliver(_ bytes: [UInt8]) {
    let topic = bytes.prefix { $0 != UInt8(ascii: "\n") }
    hub.virtual.receive(
        String(decoding: topic, as: UTF8.self), Array(bytes.dropFirst(topic.count + 1)), retained: false)
    _ = hub.virtual.control(Arguments("pin unlock", via: ""))
    hub.advance(by: .milliseconds(100))
}

/// Adverts, Tinkerforge's packets, timelines, and the small formats.
private func decode(_ bytes: [UInt8], _ text: String) {
    bytes.withUnsafeBytes { Advert.forEach(inEvent: $0) { _ = $0.frame?.powerAtOneMetre } }
    for secret in [nil, "secret"] {
        var relay = QuadRelay(uid: 1, channel: 0, secret: secret, clientNonce: [0, 0, 0, 0])
        try? relay.take(bytes)
    }
    _ = (
        QuadRelay.uid(from: text), try? TimelineLine(bytes), try? WeeklyWindow.format.parse(text),
        Date(rfc3339: text)?.rfc3339
    )
    _ = (
        try? Format.duration().parse(text), try? Format.length(0...1000).parse(text),
        try? Format.time(now: Date()).parse(text).rfc3339
    )
    _ = NetworkAddress.parse(text, defaultPort: 1)
}
