import HubCore

/// What makes a PIN, and what makes a poor one.
enum Pin {
    static let lengths = 5...12

    static func isDigit(_ byte: UInt8) -> Bool { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains(byte) }

    static func isValid(_ text: String) -> Bool { lengths.contains(text.utf8.count) && text.utf8.allSatisfy(isDigit) }

    static func text(_ bytes: ArraySlice<UInt8>) -> String? {
        let text = String(decoding: bytes, as: UTF8.self)
        return isValid(text) ? text : nil
    }

    /// Whether a PIN is among the first that anyone would try: even steps, two digits only, a repeated start, or a
    /// mirror image.
    static func isGuessable(_ pin: String) -> Bool {
        let digits = pin.utf8.map(Int.init)
        let steps = zip(digits, digits.dropFirst()).map { ($1 - $0 + 10) % 10 }
        let repeatsItsStart = (1...max(1, digits.count / 2)).contains {
            digits.dropFirst($0).elementsEqual(digits.dropLast($0))
        }
        return Set(steps).count <= 1 || Set(digits).count <= 2 || repeatsItsStart || digits == digits.reversed()
    }

    static func random(length: Int, bytes: (Int) -> [UInt8]) -> String {
        var digits: [UInt8] = []
        // Bytes from 250 up would favour the low digits.
        while digits.count < length { digits += bytes(length).filter { $0 < 250 }.map { UInt8(ascii: "0") + $0 % 10 } }
        return String(decoding: digits.prefix(length), as: UTF8.self)
    }

    static var format: Format<String> {
        Format(example: "!secret master_pin", placeholder: "") { text throws(BadValue) in
            guard isValid(text) else { throw BadValue("is not a PIN", fix: "Write 5 to 12 digits") }
            return text
        }.secret
    }
}
