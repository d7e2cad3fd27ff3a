"""Several processes of one script on this machine, as `stridescope run --ranks` starts them."""

from torch._lazy import offer

DistError = DistBackendError = RuntimeError

offer(
    __name__,
    {
        "_groups": """Backend GroupMember ProcessGroup destroy_process_group get_backend
            get_default_backend_for_device get_global_rank get_group_rank get_node_local_rank
            get_process_group_ranks get_rank get_world_size group init_process_group is_available
            is_backend_available is_gloo_available is_initialized is_mpi_available
            is_nccl_available is_torchelastic_launched new_group""",
        "_collectives": """ReduceOp Work all_gather all_gather_into_tensor all_reduce
            all_reduce_coalesced all_to_all all_to_all_single barrier broadcast gather
            monitored_barrier reduce reduce_op reduce_scatter reduce_scatter_tensor scatter""",
        "_messages": "P2POp batch_isend_irecv irecv isend recv send",
        "_objects": """all_gather_object broadcast_object_list gather_object
            scatter_object_list""",
    },
)
