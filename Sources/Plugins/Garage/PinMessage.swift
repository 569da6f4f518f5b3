import HubCore

/// A message of the PIN protocol.
struct PinMessage: Equatable {
    static let malformed = Reply.refused(
        "malformed", "Send the PIN followed by O=1 or O=0, or JSON with pin and command.")

    let pin: String
    let command: Door.Command

    init?(_ payload: [UInt8]) {
        if let json = try? JSON(parsing: payload), let pin = json["pin"].string {
            guard Self.isPin(pin),
                let command = json["command"].string.flatMap({ Door.Command(rawValue: $0.uppercased()) })
            else { return nil }
            (self.pin, self.command) = (pin, command)
            return
        }
        var text = Substring(decoding: payload, as: UTF8.self)
        if text.last?.isNewline == true { text.removeLast() }
        pin = String(text.dropLast(3))
        guard Self.isPin(pin), let command = ["O=1": Door.Command.open, "O=0": .close][text.suffix(3)] else {
            return nil
        }
        self.command = command
    }

    static func isPin(_ text: String) -> Bool {
        (5...12).contains(text.utf8.count) && text.utf8.allSatisfy((UInt8(ascii: "0")...UInt8(ascii: "9")).contains)
    }

    static var pinFormat: Format<String> {
        Format(example: "!secret master_pin", placeholder: "") { text throws(BadValue) in
            guard isPin(text) else { throw BadValue("is not a PIN", fix: "Write 5 to 12 digits") }
            return text
        }.secret
    }
}
