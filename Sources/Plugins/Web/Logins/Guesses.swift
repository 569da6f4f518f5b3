import Glibc
import HubCore
import Lockouts
import Sealing
import Services
import WebServer

/// Holds the guesses at the page's passwords to their lockouts, without letting one stranger lock the family out.
///
/// All wrong guesses count towards the lock of the shared secrets. A person's own login is spared that lock, and has
/// one for each address instead.
final class Guesses {
    /// How many addresses get a lock of their own for one login. Further addresses share one lock, so that a guesser
    /// gains little from having many.
    private static let addressesOfOneLogin = 4

    private let hub: Context
    private let wrongPins: WrongPins
    private var isCheckingPassword = false
    /// The requests that wait for their turn. Each holds a connection, so the server's limit bounds their number.
    private var waiting: [() -> Void] = []
    /// The last addresses from which each login came with the right password. A stranger cannot use up their locks.
    private let knownAddresses: StoredTable<[String]>

    init(hub: Context) {
        self.hub = hub
        wrongPins = .shared(in: hub)
        knownAddresses = hub.storage.table("addresses")
    }

    /// A route whose requests take turns, so that many guesses at once cannot outrun a lock or fill the memory.
    func route(
        _ path: String, for access: WebRoute.Access,
        answer: @escaping (WebRequest, _ finish: @escaping (WebResponse) -> Void) throws -> Void
    ) -> WebRoute {
        WebRoute(slow: "POST", path, for: access) { [unowned self] request, finish in
            waiting.append {
                do { try answer(request, finish) } catch { finish(WebResponse(Reply(thrown: error))) }
            }
            serveWaiting()
        }
    }

    /// The name of the shared secret that `given` is.
    func match(_ given: String, among secrets: [(name: String, text: String)]) throws(Reply) -> String {
        if let refusal = wrongPins.refusal(on: WrongPins.webLogin) { throw refusal }
        if let match = secrets.first(where: { isSameSecret(given, $0.text) }) { return match.name }
        throw countWrong([given], on: nil, "That is neither the password nor the master PIN.")
    }

    /// Checks the password of a person's phone. Its route may be open to the internet, so it spares the shared lock.
    func check(_ given: String, isPassword password: String, ofPhone person: String, from request: WebRequest)
        throws(Reply) -> Bool
    {
        let name = "\(person)'s phone"
        let lock = lock(of: name, for: request)
        if let refusal = wrongPins.refusal(on: lock) { throw refusal }
        if isSameSecret(given, password) {
            noteSuccess(of: name, from: request)
            return true
        }
        if wrongPins.noteIfNew([person, given]) {
            wrongPins.count(
                "A wrong password came for \(person)'s phone.", on: lock, phrase: "for that phone from there")
        }
        return false
    }

    /// Checks a login's password off the loop, and calls `proceed` with its hash if it is right.
    func check(
        _ password: String, of name: String, among accounts: Accounts, from request: WebRequest,
        finish: @escaping (WebResponse) -> Void, then proceed: @escaping (_ hash: String) throws -> Void
    ) throws(Reply) {
        let ownLock = accounts.all[name].map { _ in lock(of: name, for: request) }
        if let refusal = wrongPins.refusal(on: ownLock ?? WrongPins.webLogin) { throw refusal }
        let guess = [name, password, accounts.all[name]?.hash ?? ""]
        let refusal = "The name or the password is wrong."
        // A repeated guess is not hashed again, or one script could keep the check busy for everyone.
        if !wrongPins.isNew(guess) { throw countWrong(guess, on: ownLock, refusal) }
        isCheckingPassword = true
        // A name that is not known takes as long as one that is.
        let hash = (accounts.all[name] ?? accounts.all.values.first { $0.kind == .login })?.hash ?? ""
        hub.io?.run {
            isPassword(password, of: hash)
        } then: { [self] result in
            isCheckingPassword = false
            defer { serveWaiting() }
            do {
                guard try result.get(), accounts.all[name]?.hash == hash else {
                    throw countWrong(guess, on: ownLock, refusal)
                }
                noteSuccess(of: name, from: request)
                try proceed(hash)
            } catch { finish(WebResponse(Reply(thrown: error))) }
        }
    }

    private func serveWaiting() { while !isCheckingPassword, !waiting.isEmpty { waiting.removeFirst()() } }

    private func lock(of name: String, for request: WebRequest) -> String {
        let common = "\(WrongPins.webLogin):\(name)"
        let inUse = wrongPins.channels.filter { $0.hasPrefix("\(common):") }
        let own = "\(common):\(request.source)"
        let isKnown = knownAddresses.rows[name]?.contains(request.source) == true
        return isKnown || inUse.contains(own) || inUse.count < Self.addressesOfOneLogin ? own : common
    }

    private func noteSuccess(of name: String, from request: WebRequest) {
        let known = knownAddresses.rows[name] ?? []
        guard !known.contains(request.source) else { return }
        knownAddresses.force(known.suffix(Self.addressesOfOneLogin - 1) + [request.source], as: name, lazily: true)
    }

    private func countWrong(_ guess: [String], on ownLock: String?, _ message: String) -> Reply {
        let sentence =
            ownLock == nil
            ? "A wrong password or PIN came from the web page." : "A wrong password came for the login \(guess[0])."
        // While the shared lock holds, a name that is known gets the same answer as one that is not.
        let lockedOut = wrongPins.refusal(on: WrongPins.webLogin)
        let isNew = wrongPins.noteIfNew(guess)
        if isNew, let ownLock {
            wrongPins.countGuess(on: ownLock)
            // If the shared lock does not hold yet, it begins together with this one and reports that itself.
            if lockedOut != nil { wrongPins.recordLock(on: ownLock, phrase: "for the login \(guess[0]) from there") }
        }
        if isNew, lockedOut == nil {
            wrongPins.count(sentence, on: WrongPins.webLogin, phrase: "at the web page's login")
        } else {
            hub.complain(sentence)
        }
        return lockedOut ?? .refused("wrong_pin", message)
    }
}

extension WebRequest {
    /// The client's address. Of an IPv6 address it is the first half, since one machine can have all of the second.
    fileprivate var source: String {
        var bytes = [UInt8](repeating: 0, count: 16)
        // An address that starts with zeros is the loopback's, or holds an IPv4 address.
        guard inet_pton(AF_INET6, clientAddress, &bytes) == 1, bytes[0] != 0 else { return clientAddress }
        return stride(from: 0, to: 8, by: 2).map { String(Int(bytes[$0]) << 8 | Int(bytes[$0 + 1]), radix: 16) }
            .joined(separator: ":") + "::/64"
    }
}
