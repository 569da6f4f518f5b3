import FoundationEssentials
import HubCore
import Sealing
import Services
import WebServer

/// Finds out who a request is from: by a cookie, a password, the master PIN or a token.
final class Logins {
    /// Called when a session has ended, or someone's rights have changed.
    var onChange: () -> Void = {}

    private let hub: Context
    private let accounts: Accounts
    private let sessions: Sessions
    private let guesses: Guesses
    /// The secrets from the configuration, under the names `master` and `household`.
    private var sharedSecrets: [(name: String, text: String)] = []
    private var phones: [String: String] = [:]

    init(_ config: Config, hub: Context) {
        self.hub = hub
        accounts = .shared(in: hub)
        sessions = Sessions(hub: hub)
        guesses = Guesses(hub: hub)
        let password = config.optional("password", Self.password)
        let masterPassword = config.optional("master_password", Self.password)
        if password != nil, password == masterPassword {
            config.fault("master_password", "it is also the household's password", fix: "Choose another")
        }
        var hashes = accounts.all.mapValues(\.hash)
        accounts.onChange { [unowned self] name in
            let hash = accounts.all[name]?.hash
            if exchange(&hashes[name], with: hash) != hash { sessions.endAll(of: name) }
            onChange()
        }
        routes.forEach(hub.services.provide)
        hub.onceAllDeclared { [self] in
            let master = MasterPin.login(among: hub.services.all(MasterPin.self).map(\.digits))
            sharedSecrets = [("master", masterPassword ?? master), ("household", password)].compactMap {
                name, text in
                text.map { (name, $0) }
            }
            accounts.sharedNames = sharedSecrets.map(\.name)
            if sharedSecrets.isEmpty {
                config.note(
                    nil, "the page has no shared password, so each person needs a login",
                    fix: "If `hubd login list` shows none, run `hubd login add NAME --master`")
            }
            phones = Dictionary(hub.services.all(PersonalLogin.self).map { ($0.person, $0.password) }) { $1 }
        }
    }

    /// The request with its sender and rights: by the cookie, or for scripts by `Authorization: Bearer`.
    func identified(_ request: WebRequest) throws(Reply) -> WebRequest {
        let name: String?
        if let secret = request.credentials("bearer") {
            // A token cannot be guessed, and a script that keeps using an old one must not lock the family out.
            name =
                secret.hasPrefix(Accounts.tokenPrefix)
                ? accounts.holder(ofToken: secret) : try guesses.match(secret, among: sharedSecrets)
        } else {
            name = sessions.name(in: request, secret: secret)
        }
        guard let name else { throw .refused("login_required", "Log in first.") }
        if let refusal = accounts.lapse(of: name) { throw refusal }
        var known = request
        (known.sender, known.rights) = (name, accounts.all[name]?.rights ?? Rights())
        if name == "master" { known.rights.isMaster = true }
        return known
    }

    /// Whether a request that was let in earlier still has the same rights. A secret of the configuration cannot lapse
    /// while the hub runs.
    func isStillValid(_ request: WebRequest) -> Bool {
        request.credentials("bearer")?.hasPrefix(Accounts.tokenPrefix) == false
            || (try? identified(request))?.rights == request.rights
    }

    /// Returns the person whose phone sent the request.
    func person(of request: WebRequest) throws(Reply) -> String {
        guard let (name, given) = request.basicLogin, let password = phones[name],
            try guesses.check(given, isPassword: password, ofPhone: name, from: request)
        else {
            if request.basicLogin != nil {
                hub.complain("A phone came to the web server with a wrong name or password.")
            }
            throw .refused("login_required", "Send a person's name and password, by Basic authentication.")
        }
        return name
    }

    private var routes: [WebRoute] {
        [
            guesses.route("/api/login", for: .anyone) { [unowned self] request, finish in
                let body = try request.json()
                let typed = body["name"].string?.trimmed.lowercased() ?? ""
                // The page has made zoe_ann of Zoë Ann, who types her name as she spells it.
                let isSpelt = typed.contains { !$0.isASCII || $0 == " " }
                let name = isSpelt ? typed.abridged(to: 100).slug ?? typed : typed
                let given = body["secret"].string ?? ""
                if name.isEmpty, given.hasPrefix(Accounts.tokenPrefix) {
                    return finish(try beginSession(token: given, request))
                }
                guard
                    accounts.all[name] != nil
                        || !(name.isEmpty || sharedSecrets.contains { isSameSecret(given, $0.text) })
                else {
                    return finish(
                        sessions.begin(for: try guesses.match(given, among: sharedSecrets), secret: given, request))
                }
                try guesses.check(given, of: name, among: accounts, from: request, finish: finish) {
                    [self] in
                    finish(
                        accounts.lapse(of: name).map(WebResponse.init) ?? sessions.begin(for: name, secret: $0, request)
                    )
                }
            },
            WebRoute("POST", "/api/logout", for: .anyLogin) { [unowned self] request in
                defer { onChange() }
                return sessions.end(request)
            },
            WebRoute("POST", "/api/sessions", for: .anyLogin) { [unowned self] request in
                _ = try request.json()
                guard isToken(request.sender) else {
                    throw Reply.refused("not_allowed", "Only a token's session is renewed.")
                }
                return sessions.renew(request)
            },
            WebRoute("GET", "/api/sessions", for: .anyLogin) { [sessions] in WebResponse(sessions.list(for: $0)) },
            WebRoute("DELETE", "/api/sessions/*", for: .anyLogin) { [unowned self] request in
                try sessions.end(id: request.lastLevel, for: request)
                onChange()
                return WebResponse(.ok)
            },
            guesses.route("/api/password", for: .anyLogin) { [unowned self] request, finish in
                let body = try request.json()
                let name = request.sender
                guard accounts.all[name]?.kind == .login else {
                    throw Reply.refused("not_allowed", "Only a person's own login has a password to change.")
                }
                let old = body["old"].string ?? ""
                try guesses.check(old, of: name, among: accounts, from: request, finish: finish) {
                    [self] _ in
                    try accounts.setPassword(body["new"].string ?? "", of: name, by: request.arguments()) {
                        finish(WebResponse($0))
                    }
                }
            },
        ]
    }

    func isToken(_ name: String) -> Bool { accounts.all[name]?.kind == .token }

    /// Logs a browser in with a token, as a wall tablet's is.
    private func beginSession(token: String, _ request: WebRequest) throws(Reply) -> WebResponse {
        guard let name = accounts.holder(ofToken: token) else {
            throw .refused("wrong_pin", "That token does not work, or no more.")
        }
        return sessions.begin(for: name, secret: fingerprint(token), request)
    }

    private func secret(of name: String) -> String? {
        sharedSecrets.first { $0.name == name }?.text ?? accounts.all[name]?.hash
    }

    private static var password: Format<String> {
        Format(example: "!secret web_password", placeholder: "") { text throws(BadValue) in
            guard text.count >= 8 else { throw BadValue("is under 8 characters", fix: "Choose a longer one") }
            return text
        }.secret
    }
}

extension WebRequest {
    fileprivate var basicLogin: (name: String, password: String)? {
        let text = credentials("basic").flatMap { Data(base64Encoded: $0) } ?? Data()
        let parts = text.split(separator: UInt8(ascii: ":"), maxSplits: 1).map { String(decoding: $0, as: UTF8.self) }
        return parts.count == 2 ? (parts[0], parts[1]) : nil
    }
}
