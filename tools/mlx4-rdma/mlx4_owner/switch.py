# SPDX-License-Identifier: GPL-2.0
"""mlx4-rdma use: hand cards to the other driver, or leave them as they were."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from . import cards, status, users
from .cards import BUS_DRIVERS, Card
from .host import INTREE, OURS, Failure, Host


def why_not(card: Card, module: str) -> str | None:
    if obstacle := card.out_of_reach():
        return obstacle[0]
    return f"{OURS} does not support SR-IOV" if module == OURS and card.has_sriov() else None


def require_idle(moving: Sequence[Card]) -> None:
    lines = [f"  {card.address}: {user}" for card in moving for user in users.find(card)]
    if lines:
        raise Failure("\n".join(["nothing was changed, because a card is in use:", *lines,
                                 "Stop these users, or cut them off with --force."]))


@contextmanager
def undisturbed() -> Iterator[None]:
    """A forced switch may cut the login that asked for it. That must not leave it half done."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP, signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def load(host: Host, module: str) -> None:
    try:
        # Without the option, asking for mlx4_ib would load ours first.
        host.run("modprobe", "--ignore-install", module)
    except Failure as failure:
        obstacle = status.module_obstacle(host) if module == OURS else None
        raise Failure("\n".join([f"cannot load {module}: {failure}",
                                 *(status.explain(obstacle) if obstacle else [])])) from failure


def bind(card: Card, module: str) -> None:
    device = card.auxiliary_device()
    if not device:
        raise Failure("the card has gone")
    if card.driver() == module:
        return
    if card.driver():
        card.host.write(device / "driver/unbind", device.name)
    drivers = card.host.root / "sys/bus/auxiliary/drivers"
    card.host.write(drivers / BUS_DRIVERS[module] / "bind", device.name)


def rebind(host: Host, moving: Sequence[Card], module: str) -> None:
    """On the auxiliary bus, where both modules may be loaded, and each card has one."""
    load(host, module)
    for card in moving:
        before = card.driver()
        try:
            bind(card, module)
        except Failure as failure:
            if before in BUS_DRIVERS:
                with suppress(Failure):
                    bind(card, str(before))
            raise Failure(f"{module} did not take {card.address}, and dmesg says why ({failure}); "
                          f"{card.driver() or 'no driver'} has it now") from failure

    # After a reset a card goes to the driver that was loaded first.
    other = INTREE if module == OURS else OURS
    if host.is_loaded(other):
        try:
            if any(card.driver() == other for card in cards.find(host)):
                raise Failure("it has another card")
            host.run("rmmod", other)
        except Failure as failure:
            print(f"{other} stays loaded, and may get a card that is reset: {failure}")


def load_alone(host: Host, module: str) -> None:
    for name in OURS, INTREE:
        if host.is_loaded(name):
            host.run("rmmod", name)
    load(host, module)


def reload(host: Host, moving: Sequence[Card], module: str) -> None:
    """Without that bus, where one module has all cards."""
    if len(moving) != sum(not card.out_of_reach() for card in cards.find(host)):
        raise Failure("nothing was changed: on this kernel all cards must switch together")
    if module == OURS:
        # Beside mlx4_ib it takes no card, so this only shows that it can be loaded.
        load(host, OURS)
    elif not host.is_installed(module):
        raise Failure(f"{module} is not installed for kernel {host.kernel()}")
    before = next(filter(None, (card.driver() for card in moving)), None)
    try:
        load_alone(host, module)
        for card in moving:
            if card.driver() != module:
                raise Failure(f"{module} did not take {card.address}, and dmesg says why")
    except Failure:
        if before and any(card.driver() != before for card in moving):
            with suppress(Failure):
                load_alone(host, before)
        raise


def use(host: Host, chosen: Sequence[Card], module: str, force: bool) -> None:
    if not host.is_root():
        raise Failure("only root can switch drivers")
    able = []
    for card in chosen:
        if reason := why_not(card, module):
            print(f"{card.address} stays as it is: {reason}")
        else:
            able.append(card)
    if not able:
        raise Failure(f"{module} can have no card; see 'mlx4-rdma status'")

    moving = [card for card in able if card.driver() != module]
    if moving:
        on_bus = moving[0].has_auxiliary_bus()
        if not force:
            require_idle(moving if on_bus else able)
        with undisturbed():
            if on_bus:
                rebind(host, moving, module)
            else:
                reload(host, able, module)
    for card in able:
        print(f"{card.address}: {module} {'now' if card in moving else 'already'} has the card")
