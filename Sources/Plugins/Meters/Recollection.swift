import FoundationEssentials
import HubCore
import Services

/// Asks the history what an entity has been, and waits its turn where many meters ask at once.
final class Recollection {
    private let hub: Context
    private let timer: HubTimer
    private var isClosed = false

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        hub.onClose { [self] in isClosed = true }
        hub.onceAllDeclared {
            guard hub.services.all(RecordedStates.self).isEmpty else { return }
            config.note(nil, "it forgets the past at each start", fix: "Add `history: {}`")
        }
    }

    /// `finish` gets no changes if the history has none to give.
    func read(_ id: EntityID, since: Date, then finish: @escaping ([RecordedStates.Change]) -> Void) {
        guard hub.isLive, let history = hub.services.all(RecordedStates.self).first else { return finish([]) }
        history.read(id, since, nil) { [self] result in
            guard !isClosed else { return }
            switch result {
            case .success(let changes): finish(changes)
            case .failure(let refusal) where refusal.error == "busy":
                timer.start(after: .milliseconds(200)) { [self] in read(id, since: since, then: finish) }
            case .failure(let refusal):
                hub.complain("A meter begins without the past of \(id). \(refusal.message ?? "")")
                finish([])
            }
        }
    }
}
