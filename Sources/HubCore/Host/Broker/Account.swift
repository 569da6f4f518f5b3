import FoundationEssentials
import Sealing

/// A client of the broker, and what it may read and write.
struct Account: Codable, Equatable {
    static let dashboard = "dashboard"
    static let device = "device"
    static let recorder = "recorder"

    let role: String
    /// The account's owner, if its role is personal. That person's topics are looked up at each start, so that they
    /// follow the configuration.
    var person: String?
    /// A device's own topics.
    var topics: [String] = []
    /// The hash of the password, or nil where the broker is the user's, who sets the password there.
    var passwordHash: String?
}

/// A new password, and its entry for Mosquitto's password file.
struct Password {
    let text: String
    let hash: String

    /// The password has 120 random bits, so Mosquitto's fast salted SHA-512 is as good for it as a slow hash.
    init(random: (Int) -> [UInt8]) {
        text = legibleSecret(from: random(24))
        let salt = random(12)
        hash = "$6$\(Data(salt).base64EncodedString())$\(Data(sha512(Array(text.utf8) + salt)).base64EncodedString())"
    }
}
