import HubCore
import Templates

/// `shell_command` and `rest_command`.
public var outsideCommandPlugins: [any Plugin.Type] { [ShellCommands.self, RestCommand.self] }

/// Offers commands that reach outside the hub, and runs them off its loop, a few at a time.
final class Errands {
    typealias Work = @Sendable () throws(Failure) -> [String: JSON]

    private static let mostAtOnce = 8

    let world: World
    private let hub: Context
    private var running = 0

    static func shared(in hub: Context) -> Errands { hub.services.shared("errands", Errands.init) }

    private init(hub: Context) {
        self.hub = hub
        world = World(hub: hub)
    }

    /// `prepare` gets the data of the call. Besides the work it returns what a scenario or a replay sees in its place.
    func offer(_ id: EntityID, prepare: @escaping ([String: Value]) throws -> (shown: JSON, work: Work)) {
        hub.commands.offer(slow: Action("\(id)", "Runs it, with its data as variables.", fields: nil)) {
            [self] command, finish in
            Reply(catching: {
                guard running < Self.mostAtOnce else {
                    return .refused("busy", "\(Self.mostAtOnce) commands are running already.")
                }
                let (shown, work): (JSON, Work)
                do { (shown, work) = try prepare(command.data.mapValues(Value.init)) } catch {
                    return .refused("failed", "\(id) failed: \(error).")
                }
                guard let io = hub.io else {
                    hub.publish(hub.topics.of(id, "sent"), shown.text)
                    hub.later(about: "\(id)") { finish(.ok) }
                    return .ok
                }
                running += 1
                hub.afterCommit { io.run(work) { [self] in finish(end(id, $0)) } }
                return .accepted("It has been started. The log tells if it fails.")
            })
        }
    }

    private func end(_ id: EntityID, _ result: Result<[String: JSON], Failure>) -> Reply {
        running -= 1
        switch result {
        case .failure(let failure):
            hub.complain("\(id) failed: \(failure).")
            return .refused("failed", "\(id) failed: \(failure).")
        case .success(let answer):
            // As in Home Assistant, the automation goes on and can look at the answer.
            if let code = answer["returncode"], code != 0 { hub.complain("\(id) ended with the status \(code.text).") }
            if let status = answer["status"]?.number, status >= 300 {
                let advice = status < 400 ? " The hub follows no redirect, so write the final address as its url." : ""
                hub.complain("\(id) was answered with the status \(Int(status)).\(advice)")
            }
            return .ok(answer)
        }
    }
}
