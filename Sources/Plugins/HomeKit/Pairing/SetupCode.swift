import HubCore

/// The eight digits with which the first controller pairs.
struct SetupCode {
    let digits: String

    /// Returns nil unless there are eight digits, and for codes that HomeKit forbids as too easy to guess.
    init?(_ digits: String) {
        guard digits.utf8.count == 8, digits.allSatisfy("0123456789".contains), Set(digits).count > 1,
            !["12345678", "87654321"].contains(digits)
        else { return nil }
        self.digits = digits
    }

    static func random() -> SetupCode {
        SetupCode((0..<8).map { _ in String(Int.random(in: 0...9)) }.joined()) ?? random()
    }

    static var format: Format<SetupCode?> {
        Format(example: "031-45-154", placeholder: nil) { text throws(BadValue) in
            guard let code = SetupCode(text.filter { !"- ".contains($0) }) else {
                throw BadValue(
                    "is not eight digits, or is too easy to guess", fix: "Leave it out, and the hub makes one up")
            }
            return code
        }.secret
    }

    var text: String { "\(digits.prefix(3))-\(digits.dropFirst(3).prefix(2))-\(digits.suffix(3))" }

    /// What the QR code holds: the kind of accessory, a flag for IP and the code, in base 36, and then the setup id.
    func link(setupID: String) -> String {
        let payload = String(Identity.bridgeCategory << 31 | 1 << 28 | (Int(digits) ?? 0), radix: 36, uppercase: true)
        return "X-HM://\(String(repeating: "0", count: 9 - payload.count))\(payload)\(setupID)"
    }
}
