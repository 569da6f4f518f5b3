import FoundationEssentials
import HubCore
import Lockouts
import Sealing
import Services

/// Who may use the page, and the sessions of those who have shown it.
final class Logins {
    enum Role: String, Codable { case household, master }

    /// It is stored under a hash of its token, so the database gives away neither the token nor the secret.
    private struct Session: Codable, Equatable {
        let role: Role
        let ends: Date
        /// A hash of the token and the secret, so that a new secret ends the old one's sessions.
        let proof: String
    }

    static let cookie = "hubd_session"
    static let lifetime = 90 * 86400
    private static let mostSessions = 200

    private let hub: Context
    private var secrets: [(role: Role, text: String)] = []
    private var people: [String: String] = [:]
    private let sessions: StoredTable<Session>
    private let wrongPins: WrongPins

    init(_ config: Config, hub: Context) {
        self.hub = hub
        let password = config.optional("password", Self.password)
        sessions = hub.storage.table("sessions")
        wrongPins = .shared(in: hub)
        hub.onceAllDeclared { [self] in
            // The page commands every door, so one door's master PIN must not be a way to another.
            let pins = Set(hub.services.all(MasterPin.self).map(\.digits))
            secrets = [(Role.master, pins.count == 1 ? pins.first : nil), (.household, password)].compactMap {
                role, text in
                text.map { (role, $0) }
            }
            if secrets.isEmpty {
                config.note(
                    nil, "nobody can log in to the page", fix: "Add a password here, or give the doors one master_pin")
            }
            people = Dictionary(hub.services.all(PersonalLogin.self).map { ($0.person, $0.password) }) { $1 }
        }
    }

    /// Returns the new session's token.
    func logIn(with secret: String) throws -> String {
        let (role, token) = (try role(of: secret), Data(hub.randomBytes(24)).base64EncodedString())
        for (key, _) in sessions.rows.sorted(by: \.value.ends).dropLast(Self.mostSessions - 1) {
            sessions.force(nil, as: key)
        }
        sessions.force(
            Session(role: role, ends: hub.now.date + Double(Self.lifetime), proof: fingerprint(token + secret)),
            as: fingerprint(token))
        return token
    }

    func logOut(_ request: WebRequest) { request.cookies[Self.cookie].map { sessions.force(nil, as: fingerprint($0)) } }

    /// By the cookie, or for scripts by `Authorization: Bearer`.
    func role(of request: WebRequest) throws(Reply) -> Role {
        if let secret = request.credentials("bearer") { return try role(of: secret) }
        guard let token = request.cookies[Self.cookie], let session = sessions.rows[fingerprint(token)],
            session.ends > hub.now.date,
            secrets.contains(where: {
                $0.role == session.role && isSameSecret(fingerprint(token + $0.text), session.proof)
            })
        else { throw .refused("login_required", "Log in first.") }
        return session.role
    }

    /// The person whose phone this is.
    func person(of request: WebRequest) throws(Reply) -> String {
        guard let (name, given) = request.basicLogin, let password = people[name], isSameSecret(given, password) else {
            if request.basicLogin != nil {
                hub.complain("A phone came to the web server with a wrong name or password.")
            }
            throw .refused("login_required", "Send a person's name and password, by Basic authentication.")
        }
        return name
    }

    private func role(of secret: String) throws(Reply) -> Role {
        if let refusal = wrongPins.refusal(on: WrongPins.webLogin) { throw refusal }
        if let match = secrets.first(where: { isSameSecret(secret, $0.text) }) { return match.role }
        wrongPins.count(
            "A wrong password or PIN came from the web page.", on: WrongPins.webLogin, phrase: "at the web page's login"
        )
        throw .refused("wrong_pin", "That is neither the password nor the master PIN.")
    }

    private static var password: Format<String> {
        Format(example: "!secret web_password", placeholder: "") { text throws(BadValue) in
            guard text.count >= 8 else { throw BadValue("is under 8 characters", fix: "Choose a longer one") }
            return text
        }.secret
    }
}

extension WebRequest {
    func credentials(_ scheme: String) -> String? {
        let words = headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
        return words.count == 2 && words[0].lowercased() == scheme ? String(words[1]) : nil
    }

    fileprivate var basicLogin: (name: String, password: String)? {
        let text = credentials("basic").flatMap { Data(base64Encoded: $0) } ?? Data()
        let parts = text.split(separator: UInt8(ascii: ":"), maxSplits: 1).map { String(decoding: $0, as: UTF8.self) }
        return parts.count == 2 ? (parts[0], parts[1]) : nil
    }
}
