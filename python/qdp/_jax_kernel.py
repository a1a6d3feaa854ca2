"""Fidelities of what the library has made of two sets of rows, in JAX's own operations."""

import jax
import jax.numpy as jnp
from jax import Array

_STEP_FACTORS = 1 << 24  # held at once, in the closed form


def bloch_observables(qubits: int) -> tuple[str, ...]:
    return tuple(f"{pauli}{qubit}" for pauli in "XYZ" for qubit in range(qubits))


def _of_products(left: Array, right: Array) -> Array:
    """From `bloch_observables`. Two qubits with the Bloch vectors r and s have the fidelity (1 + r.s) / 2."""
    others = jnp.split(right, 3, axis=1)

    @jax.checkpoint
    def of_row(row: Array) -> Array:
        dots = sum(mine[None] * theirs for mine, theirs in zip(jnp.split(row, 3), others, strict=True))
        return jnp.prod((1 + dots) / 2, axis=1)

    matrix: Array = jax.lax.map(of_row, left, batch_size=max(1, _STEP_FACTORS // others[0].size))
    return matrix


def _of_states(left: Array, right: Array) -> Array:
    overlaps = jnp.matmul(left.conj(), right.T, precision="highest")  # the default is TF32 on a GPU
    return overlaps.real**2 + overlaps.imag**2


@jax.jit
def fidelities(left: Array, right: Array | None) -> Array:
    """Each holds states, or the values of `bloch_observables`. Without `right`, it is `left` again."""
    pair = _of_states if jnp.iscomplexobj(left) else _of_products
    matrix = pair(left, left if right is None else right)
    if right is None:
        matrix = (matrix + matrix.T) / 2
        matrix = jnp.where(jnp.eye(len(matrix), dtype=bool) & ~jnp.isnan(matrix), 1, matrix)
    # Rounding may overshoot. The gradient stays that of the exact value.
    return matrix + jax.lax.stop_gradient(jnp.clip(matrix, 0, 1) - matrix)
