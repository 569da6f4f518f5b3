import BuiltInPlugins
import ESPHomeAPI
import FoundationEssentials
import HubTesting
import Services
import StandIns

@testable import Bluetooth
@testable import Drivers
@testable import EngineSoundPlugin
@testable import GaragePlugin
@testable import HomeKitPlugin
@testable import HubCore
@testable import Templates

private nonisolated(unsafe) let hub = try! TestHub(
    String(contentsOfFile: "Tests/Fuzz/house.yaml", encoding: .utf8), plugins: builtInPlugins)
let fuzzersNow = Date(timeIntervalSince1970: 1_772_467_200)
nonisolated(unsafe) let bareHub = try! Setup(path: "", text: "input_boolean: {a: {}}", plugins: builtInPlugins)
    .trial()

func testOneInput(data: UnsafePointer<UInt8>, count: Int) -> Int32 {
    let bytes = Array(UnsafeBufferPointer(start: data, count: count))
    let text = String(decoding: bytes, as: UTF8.self)
    switch CommandLine.arguments[1] {
    case "template": render(text)
    case "configuration": run(configuration: text)
    case "message": deliver(bytes)
    case "homekit": converse(bytes)
    case "esphome": speakAsDevice(bytes)
    case "shelly": speakAsShelly(bytes)
    case "sample": _ = try? Sample(file: Scratch.write(bytes, as: "sample.json"))
    case "web": browse(bytes)
    case "api": callAPI(bytes)
    case "commands": command(bytes)
    case "fetched": readFetched(bytes)
    case "files": readStored(bytes)
    case "yaml": readYAML(text)
    case "import": importHouse(text)
    default: decode(bytes, text)
    }
    return 0
}

private func render(_ text: String) {
    _ = (Value(reading: text), Value(json: Array(text.utf8)))
    _ = try? Template(text).value(
        ["x": ["a": .list([.int(1), "b"])]], in: World(hub: Context(runtime: bareHub, config: bareHub.root)))
}

/// YAML, every plugin's keys, and automations, which then run for a while and through a restart.
private func run(configuration: String) {
    // The target `yaml` has the tags, since it keeps them within its scratch folder.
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
    _ = hub.virtual.control(Arguments(command: "pin unlock"))
    hub.advance(by: .milliseconds(100))
}

/// The bytes of a connection to the HomeKit bridge: as a stranger sends them, and as a paired controller does.
private func converse(_ bytes: [UInt8]) {
    precondition(TLV(parsing: bytes).map { TLV(parsing: $0.bytes) != nil } ?? true)
    var sealed = Wire()
    sealed.encrypt(with: [1])
    try? sealed.receive(bytes)
    _ = try? sealed.nextRequest()
    let runtime = hub.virtual.hub!
    let bridge = (runtime.sections?.plugins ?? []).compactMap { $0 as? HomeKit }[0]
    for controller in [nil, "admin"] {
        runtime.turn {
            let connection = Connection(-1, hub: Context(runtime: runtime, config: runtime.root)) { _ in }
            let admin = Identity.Controller(id: "admin", publicKey: Data(count: 32), isAdmin: true, added: Date())
            _ = try? bridge.identity.unsealed()
            try? bridge.identity.change { $0.controllers = controller == nil ? [] : [admin] }
            connection.controller = controller
            try? connection.wire.receive(bytes)
            while let request = try? connection.wire.nextRequest() { bridge.answer(request, on: connection) { _ in } }
        }
    }
    hub.advance(by: .milliseconds(100))
}

private nonisolated(unsafe) let node = NodeStandIn("node")
private nonisolated(unsafe) let hubOfDevices = try! TestHub(
    """
    stand_ins: {}
    discovery: {}
    esphome: {node: {host: node, allow_states: ["*"], allow_actions: ["*"]}}
    beacon: {car: {uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4, major: 7, minor: 258, heard_by: [{esphome: node}]}}
    """, plugins: builtInPlugins + [StandIns.self])

/// The bytes of an ESPHome device: as its list of entities, as what follows that, as an encrypted one's handshake,
/// and as what follows the handshake.
private func speakAsDevice(_ bytes: [UInt8]) {
    speakEncrypted(bytes)
    var encrypted = Frames(key: Array(repeating: 1, count: 32), secret: Array(repeating: 2, count: 32))
    encrypted.receive(bytes)
    while (try? encrypted.next()) != nil {}
    node.onMessage = { id, _ in if id == Schema.askEntities.id || id == Schema.askStates.id { node.send(bytes: bytes) }
    }
    node.forgetConnection()
    hubOfDevices.advance(by: .seconds(90))
}

/// A Shelly's settings and status, on a line each. Further lines are its notifications.
private func speakAsShelly(_ bytes: [UInt8]) {
    let lines = bytes.split(separator: UInt8(ascii: "\n")).map { String(decoding: $0, as: UTF8.self) }
    hubOfDevices.receive("sh/online", "true")
    for (id, result) in ([#"{"mac":"A8032AB12345"}"#] + lines.prefix(2)).enumerated() {
        hubOfDevices.receive("sh/hubd-discovery/rpc", #"{"id":\#(id),"result":\#(result)}"#)
    }
    for line in lines.dropFirst(2) { hubOfDevices.receive("sh/events/rpc", line) }
    hubOfDevices.receive("sh/online", "false")
}

/// Adverts, the packets of Tinkerforge and MQTT, timelines, and the small formats.
private func decode(_ bytes: [UInt8], _ text: String) {
    bytes.withUnsafeBytes { Advert.forEach(inEvent: $0) { _ = $0.frame?.powerAtOneMetre } }
    for isVersion5 in [true, false] {
        var reader = PacketReader(isVersion5: isVersion5, largeTopics: LargeTopics())
        for half in [bytes[..<(bytes.count / 2)], bytes[(bytes.count / 2)...]] {
            half.withUnsafeBytes { try? reader.take($0) { _ in } }
        }
    }
    _ = JSONReader.scanObject(bytes) { _, value in _ = PayloadMember.printed(bytes[value]) }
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
