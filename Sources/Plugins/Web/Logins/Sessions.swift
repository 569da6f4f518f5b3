import FoundationEssentials
import HubCore
import Sealing
import Services

/// The browsers that are logged in. Each is stored under a hash of its cookie, so the database gives no cookie away.
final class Sessions {
    private struct Session: Codable, Equatable {
        /// Whose session it is: `household`, `master` or a login's name.
        let role: String
        var ends: Date
        /// A hash of the cookie and the secret, so that a new secret ends the old one's sessions.
        let proof: String
        var device: String?
        /// When the session began, if it has been renewed since.
        var began: Date?

        var since: Date { began ?? ends - Double(Sessions.lifetime) }
    }

    private static let cookie = "hubd_session"
    private static let lifetime = 90 * 86400
    private static let (most, mostOfOneLogin) = (200, 20)

    private let hub: Context
    private let table: StoredTable<Session>

    init(hub: Context) {
        self.hub = hub
        table = hub.storage.credentials("sessions") { _, session in
            ["the session of \(session.role) on the page\(session.device.map { " (\($0))" } ?? "")"]
        }
    }

    /// Begins a session, and returns the response that sets its cookie.
    func begin(for name: String, secret: String, _ request: WebRequest) -> WebResponse {
        let token = Data(hub.randomBytes(24)).base64EncodedString()
        // Each login has its own count, so that nobody can push out the others' sessions.
        let most = ["household", "master"].contains(name) ? Self.most : Self.mostOfOneLogin
        for (key, _) in table.rows.filter({ $0.value.role == name }).sorted(by: \.value.ends).dropLast(most - 1) {
            table.force(nil, as: key)
        }
        let session = Session(
            role: name, ends: hub.now.date + Double(Self.lifetime), proof: fingerprint(token + secret),
            device: Self.device(of: request))
        table.force(session, as: fingerprint(token))
        return settingCookie(token, for: Self.lifetime, request)
    }

    /// Gives the request's session its whole life again, so that a tablet that is in use never has to log in.
    func renew(_ request: WebRequest) -> WebResponse {
        guard let token = request.cookies[Self.cookie], var session = table.rows[fingerprint(token)],
            session.role == request.sender
        else { return WebResponse(.refused("not_found", "There is no such session.")) }
        session.began = session.since
        session.ends = hub.now.date + Double(Self.lifetime)
        table.force(session, as: fingerprint(token))
        return settingCookie(token, for: Self.lifetime, request)
    }

    func end(_ request: WebRequest) -> WebResponse {
        if let key = request.cookies[Self.cookie].map(fingerprint) {
            // Saving keeps the session ended after damage to the log. If the disk refuses, it still ends in memory.
            do { try table.save(nil, as: key) } catch { table.force(nil, as: key) }
        }
        return settingCookie("", for: 0, request)
    }

    /// Whose cookie the request has. `secret` gives what a name's secret is now.
    func name(in request: WebRequest, secret: (String) -> String?) -> String? {
        guard let token = request.cookies[Self.cookie], let session = table.rows[fingerprint(token)],
            session.ends > hub.now.date,
            let secret = secret(session.role), isSameSecret(fingerprint(token + secret), session.proof)
        else { return nil }
        return session.role
    }

    func list(for request: WebRequest) -> Reply {
        let own = request.cookies[Self.cookie].map(fingerprint)
        let rows = visible(to: request).sorted(by: \.value.ends).reversed().map { key, session -> JSON in
            [
                "id": .string(Self.id(key)), "name": .string(session.role), "device": JSON(session.device),
                "current": .bool(key == own),
                "since": .string(session.since.rfc3339),
            ]
        }
        return .ok(["sessions": .array(rows)])
    }

    func end(id: String, for request: WebRequest) throws {
        guard let key = visible(to: request).keys.first(where: { Self.id($0) == id }) else {
            throw Reply.refused("not_found", "There is no such session.")
        }
        try table.save(nil, as: key)
    }

    func endAll(of name: String) {
        for (key, session) in table.rows where session.role == name { table.force(nil, as: key) }
    }

    private func visible(to request: WebRequest) -> [String: Session] {
        table.rows.filter {
            $0.value.ends > hub.now.date && (request.rights.isMaster || $0.value.role == request.sender)
        }
    }

    private static func id(_ key: String) -> String { String(key.utf8.stableHash, radix: 36) }

    private static func device(of request: WebRequest) -> String {
        let agent = request.headers["user-agent"] ?? ""
        let system =
            ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"].first { agent.contains($0) } ?? "A device"
        return "\(system) at \(request.clientAddress)"
    }

    private func settingCookie(_ token: String, for seconds: Int, _ request: WebRequest) -> WebResponse {
        let isSecure = request.usesTLS || request.headers["origin"]?.hasPrefix("https:") == true
        var response = WebResponse(.ok)
        response.headers["Set-Cookie"] =
            "\(Self.cookie)=\(token); Path=/; Max-Age=\(seconds); HttpOnly; SameSite=Strict\(isSecure ? "; Secure" : "")"
        return response
    }
}
