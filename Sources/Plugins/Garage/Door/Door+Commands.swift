import Drivers
import HubCore

// What each command asks for.
extension Door {
    mutating func obey(_ command: Command, from asker: Asker) -> Reply {
        switch command {
        case .open: return open(asker)
        case .close: return close(asker)
        case .stop: return stop(asker)
        case .toggle: return toggle(asker)
        case .hold: hold(asker)
        case .release: release(asker)
        }
        return .ok
    }

    /// Whether the command would ask for an opening that is not already under way.
    func wouldOpen(_ command: Command) -> Bool {
        guard request?.aim != .open else { return false }
        if sensors.motion == .stoppedFalling { return command == .open || command == .toggle && !isWarning }
        if command == .toggle { return !isWarning && (state == .closed || state == .unknown) }
        return command == .open && state != .opening && (state != .open || sensors.isSettling)
    }

    private mutating func open(_ asker: Asker) -> Reply {
        if request?.aim == .open { return pursueRequest() }
        cancelRequest(asker)
        restartCountdown()
        return begin(.open, asker)
    }

    private mutating func close(_ asker: Asker) -> Reply {
        if isWarning, request?.aim != .open { return .ok }
        cancelRequest(asker)
        return state == .unknown ? refuse(.unknownPosition, to: .close, asker) : begin(.close, asker)
    }

    /// It is turned into OPEN or CLOSE at once, so that after a wait it cannot undo what the wall button did.
    private mutating func toggle(_ asker: Asker) -> Reply {
        if isWarning {
            cancelRequest(asker)
            restartCountdown()
            return .ok
        }
        switch state {
        case .closed: return open(asker)
        case .open: return sensors.motion == .stoppedFalling ? open(asker) : close(asker)
        case .opening, .closing: return stop(asker)
        case .unknown: return begin(.toggle, asker)
        }
    }

    private mutating func stop(_ asker: Asker) -> Reply {
        cancelRequest(asker)
        // A hold set by a stray STOP would leave the next opening, hours later, with no closing and no alert.
        if state == .closed, !sensors.isSettling { return .ok }
        hold(asker)
        guard state == .opening || state == .closing else { return .ok }
        return halt(asker) ? .ok : .accepted("It is held, but not stopped: the hub cannot be sure that it is moving.")
    }

    private mutating func hold(_ asker: Asker) {
        if isWarning || request?.aim != .open { cancelRequest(asker) }
        if !isHeld { effects.append(.tell(.held(asker))) }
        isHeld = true
        restartCountdown()
    }

    private mutating func release(_ asker: Asker) {
        guard exchange(&isHeld, with: false) else { return }
        effects.append(.tell(.released(asker)))
        restartCountdown()
        if cycle.remindAt != nil { restartReminder() }
    }

    private mutating func begin(_ aim: Request.Aim, _ asker: Asker) -> Reply {
        request = Request(aim, asker)
        // A closing may wait for its cause to clear. Anything that may open the door is wanted now or not at all.
        if aim != .close || isAssumed { request?.expires = now + rules.travelLimit * 2 }
        return pursueRequest()
    }

    private mutating func cancelRequest(_ asker: Asker) {
        if isWarning { effects.append(.tell(.warningCancelled(asker))) }
        dropRequest()
    }
}
