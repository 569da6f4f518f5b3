import HubCore
import Templates
import WebServer

/// All that the REST routes and the WebSocket's commands share.
final class House {
    let hub: Context
    let engine: any AutomationEngine
    let accounts: Accounts
    let states: States
    let events: Events
    let ownEntities: OwnEntities

    init(engine: any AutomationEngine, hub: Context) {
        self.hub = hub
        self.engine = engine
        accounts = .shared(in: hub)
        states = States(engine: engine, hub: hub)
        events = Events(states: states, engine: engine, hub: hub)
        ownEntities = OwnEntities(accounts: accounts, hub: hub)
    }

    /// Returns whose token this is. A password or a PIN could be guessed, so neither logs in here.
    func caller(with token: String) throws(Reply) -> Caller {
        guard let name = accounts.holder(ofToken: token), let account = accounts.all[name] else {
            hub.complain("A client of the Home Assistant API came with a token that does not work.")
            throw .refused("login_required", "Invalid access token or password")
        }
        if let refusal = accounts.lapse(of: name) { throw refusal }
        return Caller(name: name, rights: account.rights)
    }

    /// Does a client's work within its rights. What follows from it has the `context` that `work` is given.
    func acting<Outcome>(for caller: Caller, _ work: (_ context: Provenance) throws -> Outcome) rethrows -> Outcome {
        let outer = exchange(&hub.cause, with: Cause())
        defer { hub.cause = outer }
        return try hub.commands.acting(for: caller) {
            hub.cause.provenance = hub.commands.provenance
            return try work(hub.cause.provenance)
        }
    }

    /// Tells the owner what a client has missed, and returns the refusal.
    func lacking(_ what: String, for caller: Caller, error: String, message: String) -> Reply {
        hub.complain(
            "\(caller.name) asked the Home Assistant API for \(what.abridged(to: 100).printable), which the hub lacks.")
        return .refused(error, message)
    }
}

extension Caller {
    /// Throws unless the caller may see all, which a template can.
    func requireWholeHouse() throws(Reply) {
        guard rights.hasWholeHouse else { throw .refused("not_allowed", "This takes a token for the whole house.") }
    }

    /// Throws unless the caller may do all. An automation that its work sets off acts as the owner, and a trigger hears keys.
    func requireNoLimits() throws(Reply) {
        guard rights.isUnlimited else { throw .refused("not_allowed", "This takes a token without limits.") }
    }
}
