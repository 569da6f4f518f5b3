import Bluetooth
import FoundationEssentials
import HubCore

extension Identity {
    init(_ config: Config) {
        let kinds = ["uuid", "namespace", "irk"].filter(config.has)
        if kinds.count > 1 {
            config.fault(kinds[1], "a beacon has one identity, and this has \(kinds[0])", fix: "Keep one")
        }
        switch kinds.first {
        case "irk": self = .phone(irk: config.value("irk", Self.irk))
        case "namespace":
            self = .eddystone(
                namespace: config.value("namespace", Self.hex(digits: 20)),
                instance: config.optional("instance", Self.hex(digits: 12)))
        default:
            let numbers = ["major", "minor"].map { config.optional($0, .integer(0...65535)).map(UInt16.init) }
            self = .beacon(
                uuid: config.value("uuid", Self.hex(digits: 32).shown { .string($0.uuidText) }), major: numbers[0],
                minor: numbers[1])
        }
    }

    private static func hex(digits: Int) -> Format<UInt128> {
        Format(example: "\(digits) hexadecimal digits", placeholder: 0) { text throws(BadValue) in
            guard let value = UInt128(hex: text, digits: digits) else {
                throw BadValue(
                    "does not fit",
                    fix: "Write \(digits) hexadecimal digits, with or without dashes; `hubd scan` shows them")
            }
            return value
        }.shown { .string($0.hex(digits: digits)) }
    }

    /// An identity key, as ESPresense and Home Assistant spell it. In base64 its bytes are the other way round.
    private static var irk: Format<UInt128> {
        Format(example: "!secret phone_irk", placeholder: 0) { text throws(BadValue) in
            if let key = UInt128(hex: text.trimmingPrefix("irk:")) { return key }
            guard let bytes = Data(base64Encoded: text), bytes.count == 16 else {
                throw BadValue("is not a key", fix: "Write its 32 hexadecimal digits, or its base64")
            }
            return bytes.reversed().reduce(0) { $0 << 8 | UInt128($1) }
        }.secret
    }
}
