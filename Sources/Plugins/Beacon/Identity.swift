import Bluetooth
import Sealing

/// What tells a beacon from all others. A plain address does not, since many change theirs.
public enum Identity {
    /// An iBeacon or AltBeacon. A missing `major` or `minor` matches any.
    case beacon(uuid: UInt128, major: UInt16?, minor: UInt16?)
    case eddystone(namespace: UInt128, instance: UInt128?)
    /// A phone or watch, by the key to its private addresses.
    case phone(irk: UInt128, AESBlock)

    public static func phone(irk: UInt128) -> Identity { .phone(irk: irk, AESBlock(key: irk)) }

    /// The UUID, major and minor, in the form in which a phone is told to listen for the beacon.
    var region: [String] {
        guard case .beacon(let uuid, let major, let minor) = self else { return [] }
        return [uuid.uuidText.uppercased()] + [major, minor].prefix { $0 != nil }.compactMap { $0.map(String.init) }
    }

    public func matches(_ frame: Frame?) -> Bool {
        switch (self, frame) {
        case (.beacon(let uuid, let major, let minor), .beacon(let heard, let heardMajor, let heardMinor, _)?):
            uuid == heard && major ?? heardMajor == heardMajor && minor ?? heardMinor == heardMinor
        case (.eddystone(let namespace, let instance), .eddystone(let id, _)?):
            namespace == id >> 48 && (instance == nil || instance == id & 0xFFFF_FFFF_FFFF)
        default: false
        }
    }

    public func matches(_ advert: Advert) -> Bool {
        guard case .phone(_, let cipher) = self else { return matches(advert.frame) }
        // The upper half of a resolvable address is random and starts with 01; the lower half is its hash.
        guard advert.isRandomAddress, advert.address >> 46 == 1 else { return false }
        return cipher.encrypt(UInt128(advert.address >> 24)) & 0xFF_FFFF == advert.address & 0xFF_FFFF
    }
}

extension UInt128 {
    /// Reads exactly that many hexadecimal digits, among any dashes or colons.
    public init?(hex text: some StringProtocol, digits count: Int = 32) {
        let digits = String(text).filter { $0 != "-" && $0 != ":" }
        guard digits.utf8.count == count, digits.allSatisfy(\.isHexDigit) else { return nil }
        self.init(digits, radix: 16)
    }

    public func hex(digits count: Int = 32) -> String {
        String((String(repeating: "0", count: count) + String(self, radix: 16)).suffix(count))
    }

    var uuidText: String {
        hex().enumerated().map { [8, 12, 16, 20].contains($0) ? "-\($1)" : "\($1)" }.joined()
    }
}

extension [UInt8] {
    /// Reads pairs of hexadecimal digits, among any spaces.
    public init?(hex text: String) {
        let digits = text.filter { $0 != " " }.map(\.hexDigitValue)
        guard digits.count.isMultiple(of: 2), !digits.contains(nil) else { return nil }
        self = stride(from: 0, to: digits.count, by: 2).map { UInt8((digits[$0] ?? 0) << 4 | (digits[$0 + 1] ?? 0)) }
    }
}
