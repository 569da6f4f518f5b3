import HubCore

/// What identifies a beacon. Its address does not, since many change theirs.
struct BeaconID: Equatable {
    /// 32 hexadecimal digits in lower case.
    let uuid: String
    let major: Int?
    let minor: Int?

    /// Whether a beacon that was heard is this one, in which a missing number stands for any.
    func covers(_ heard: BeaconID) -> Bool {
        uuid == heard.uuid && (major == nil || major == heard.major) && (minor == nil || minor == heard.minor)
    }

    /// The digits of a UUID that is written with or without dashes.
    static func digits(of uuid: some StringProtocol) -> String? {
        let digits = uuid.lowercased().filter { $0 != "-" }
        return digits.utf8.count == 32 && digits.allSatisfy(\.isHexDigit) ? digits : nil
    }
}

extension BeaconID {
    init(_ config: Config) {
        let uuid = Format(example: "5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4", placeholder: "") { text throws(BadValue) in
            guard let digits = Self.digits(of: text) else {
                throw BadValue("is not a UUID", fix: "Write its 32 hexadecimal digits, with or without dashes")
            }
            return digits
        }
        self.init(
            uuid: config.value("uuid", uuid), major: config.optional("major", .integer(0...65535)),
            minor: config.optional("minor", .integer(0...65535)))
    }
}
