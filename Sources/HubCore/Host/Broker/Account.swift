import FoundationEssentials
import Sealing

/// A client of the broker, and what it may read and write.
struct Account: Codable, Equatable {
    enum Role: String, Codable, CaseIterable {
        case dashboard, phone, device, remote
        case homeAssistant = "home_assistant"
    }

    let role: Role
    /// Whose phone it is. Its topic is looked up at each start, so that it follows the configuration.
    var person: String?
    /// A device's own topics.
    var topics: [String] = []
    /// Nil where the broker is the user's, who sets the password there.
    var passwordHash: String?

    /// As lines of Mosquitto's ACL without their leading `topic`.
    func rights(_ hub: Topics, findings: Findings) -> [String] {
        switch role {
        case .dashboard: ["read \(hub.prefix)/#", "write \(hub.commands)", "write \(hub.pin("+"))"]
        case .homeAssistant:
            // On `status` it says that it has started, which has the hub announce its entities again.
            Account(role: .dashboard).rights(hub, findings: findings)
                + (findings.discoveryPrefix.map { ["read \($0)/#", "write \($0)/status"] } ?? [])
        case .remote: ["write \(hub.pin("+"))", "read \(hub.of(EntityID(.cover, "+"), "reply"))"]
        case .phone: person.flatMap { findings.phones[$0] }.map { ["readwrite \($0)/#"] } ?? []
        case .device: topics.map { "readwrite \($0)" }
        }
    }
}

/// A new password, and its entry for Mosquitto's password file.
struct Password {
    let text: String
    let hash: String

    /// It has 120 random bits, so Mosquitto's fast salted SHA-512 is as good for it as a slow hash.
    init(random: (Int) -> [UInt8]) {
        let letters = Array("abcdefghijkmnpqrstuvwxyz23456789")
        text = String(random(24).map { letters[Int($0) % letters.count] })
        let salt = random(12)
        hash = "$6$\(Data(salt).base64EncodedString())$\(Data(sha512(Array(text.utf8) + salt)).base64EncodedString())"
    }
}
