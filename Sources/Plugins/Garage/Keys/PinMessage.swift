import HubCore

/// A message of the PIN protocol. See docs/pins.md.
struct PinMessage: Equatable {
    enum Request: Equatable {
        case command(Door.Command)
        case list
        case add(pin: String)
        case replace(slot: Int, pin: String)
        case delete(slot: Int)
    }

    static let malformed = Reply.refused("malformed", "Send a PIN of 5 to 12 digits and then O=1, O=0, P, A, E or D.")

    let pin: String
    let request: Request
}

extension PinMessage {
    init?(_ payload: [UInt8]) {
        guard let message = PinMessage(line: payload) ?? (try? JSON(parsing: payload)).flatMap(PinMessage.init(json:))
        else { return nil }
        self = message
    }

    init?(json: JSON) {
        guard let pin = json["pin"].string, Pin.isValid(pin),
            let command = json["command"].string.flatMap({ Door.Command(rawValue: $0.uppercased()) })
        else { return nil }
        self.init(pin: pin, request: .command(command))
    }

    init?(line payload: [UInt8]) {
        let line = Self.withoutLineEnd(payload)
        let digits = line.prefix(while: Pin.isDigit)
        guard let pin = Pin.text(digits), let request = Self.request(line.dropFirst(digits.count)) else { return nil }
        self.init(pin: pin, request: request)
    }

    /// A keypad sends the digits alone.
    init?(keypad payload: [UInt8]) {
        guard let pin = Pin.text(Self.withoutLineEnd(payload)) else { return nil }
        self.init(pin: pin, request: .command(.toggle))
    }

    private static func withoutLineEnd(_ payload: [UInt8]) -> ArraySlice<UInt8> {
        let end = ["\r\n", "\n", "\r"].first { payload.suffix($0.utf8.count).elementsEqual($0.utf8) }
        return payload.dropLast(end?.utf8.count ?? 0)
    }

    private static func request(_ bytes: ArraySlice<UInt8>) -> Request? {
        let rest = bytes.dropFirst()
        let slot = rest.first.flatMap(slot(of:))
        switch bytes.first.map(Unicode.Scalar.init) {
        case "O" where rest.elementsEqual("=1".utf8): return .command(.open)
        case "O" where rest.elementsEqual("=0".utf8): return .command(.close)
        case "P" where rest.isEmpty: return .list
        case "A": return Pin.text(rest).map { .add(pin: $0) }
        case "E": return slot.flatMap { slot in Pin.text(rest.dropFirst()).map { .replace(slot: slot, pin: $0) } }
        case "D" where rest.count == 1: return slot.map { .delete(slot: $0) }
        default: return nil
        }
    }

    /// Reads a slot given as a raw byte or as a digit. Raw bytes end below the ASCII digits, so both can be taken.
    private static func slot(of byte: UInt8) -> Int? {
        byte < 48 ? Int(byte) : Pin.isDigit(byte) ? Int(byte - 48) : nil
    }
}
