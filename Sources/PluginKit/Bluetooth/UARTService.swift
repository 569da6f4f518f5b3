import HubCore

/// The Nordic UART service: a phone writes a message, and gets the answer as notifications.
public final class UARTService {
    /// The number of bytes that fit one write on any link.
    private static let pieceLength = 20
    /// The most bytes in one notification. For a phone that takes several notifications in one packet, bluetoothd
    /// silently cuts a longer one.
    private static let replyPieceLength = 18
    private static let longestMessage = 512
    private static let servicePath = "\(Peripheral.root)/uart"
    private static let (inPath, outPath) = ("\(servicePath)/in", "\(servicePath)/out")
    private static let characteristic = "org.bluez.GattCharacteristic1"

    private let adapter: Adapter
    private let hub: Context
    private let peripheral: Peripheral
    private let pause: HubTimer
    private let answer: (_ message: [UInt8]) -> String
    private var pending: [UInt8] = []
    /// The object path of the phone that wrote last.
    private var writer: String?

    /// bluetoothd notifies every phone that has subscribed, over a link that is not encrypted, so an answer must hold no secret.
    @discardableResult
    public init(
        name: String, on adapter: Adapter, hub: Context,
        answer: @escaping (_ message: [UInt8]) -> String
    ) {
        self.adapter = adapter
        self.hub = hub
        self.answer = answer
        pause = hub.timer()
        func uuid(_ number: Int) -> String { "6e40000\(number)-b5a3-f393-e0a9-e50e24dcca9e" }
        func object(_ path: String, _ interface: String, _ members: KeyValuePairs<String, BusValue>) -> (
            BusValue, BusValue
        ) {
            (.path(path), .map(entry: "sa{sv}", [(.string(interface), .properties(members))]))
        }
        func characteristic(_ path: String, _ number: Int, _ flags: [String]) -> (BusValue, BusValue) {
            object(
                path, Self.characteristic,
                ["UUID": .string(uuid(number)), "Service": .path(Self.servicePath), "Flags": .strings(flags)])
        }
        let advert = BusValue.properties([
            "Type": .string("peripheral"), "Discoverable": .flag(true), "ServiceUUIDs": .strings([uuid(1)]),
            "LocalName": .string(String(name.prefix(20))),
        ])
        peripheral = Peripheral("Taking PINs", adapter: adapter, advert: advert, hub: hub)
        let objects = [
            object(Self.servicePath, "org.bluez.GattService1", ["UUID": .string(uuid(1)), "Primary": .flag(true)]),
            characteristic(Self.inPath, 2, ["write", "write-without-response"]),
            characteristic(Self.outPath, 3, ["notify"]),
        ]
        peripheral.service = Peripheral.Service(objects: .map(entry: "oa{sa{sv}}", objects)) { [self] call in
            if call.member == "WriteValue" { take(call.readBytes(), from: call.readPath(under: "device")) }
            return ["WriteValue", "StartNotify", "StopNotify"].contains(call.member) ? [] : nil
        }
    }

    /// A full piece with no line end may be the start of a longer message, so the next is awaited for a moment.
    private func take(_ piece: [UInt8], from device: String?) {
        if device != writer, !pending.isEmpty { finish() }
        writer = device
        pending += piece
        let mayGoOn =
            piece.count == Self.pieceLength && piece.last != UInt8(ascii: "\n") && pending.count < Self.longestMessage
        if mayGoOn { pause.start(after: .milliseconds(500), finish) } else { finish() }
    }

    private func finish() {
        pause.cancel()
        let reply = Array((answer(exchange(&pending, with: [])) + "\n").utf8)
        hub.afterCommit { [self] in
            for start in stride(from: 0, to: reply.count, by: Self.replyPieceLength) {
                let value = BusValue.properties(["Value": .bytes(Array(reply[start...].prefix(Self.replyPieceLength)))])
                peripheral.bus?.signal(
                    Self.outPath, Peripheral.properties, "PropertiesChanged",
                    [.string(Self.characteristic), value, .strings([])])
            }
        }
    }
}
